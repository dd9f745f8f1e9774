// Findings in the running configuration, and its changes.

/** @param {any} verdict @param {any[]} changes */
function showConfiguration(verdict, changes) {
  const { devices, against, findings, gaps } = verdict;
  redraw(byId("findings"), verdict, (parent) => {
    const compared = `The running settings of ${counted(devices, "device")} are checked, and compared with ${against === "peers" ? "those of their peers" : "the wanted ones"}`;
    const words = devices === 0 ? "No running configuration has been read." : `${compared}: ${findings.length ? counted(findings.length, "finding") : "no error or warning"}.`;
    addHTML(parent, "p", findings.length ? "verdict trouble" : "verdict", words);
    for (const finding of findings) {
      const article = addHTML(parent, "article", `finding ${finding.severity}`);
      addHeading(article, finding);
      addAdvice(article, finding);
      addFacts(addHTML(article, "dl"), "Working", finding.working);
    }
    if (gaps.length === 0) return;
    const details = addHTML(parent, "details");
    addHTML(details, "summary", "", "What could not be checked");
    setList(addHTML(details, "ul"), gaps);
  });
  byId("change-list").hidden = changes.length === 0;
  redraw(byId("changes"), changes, (body) => {
    for (const { at_ns: at, device, what } of changes) {
      const row = addHTML(body, "tr");
      for (const text of [clock.time(at), device, what]) addHTML(row, "td", "", text);
    }
  });
}
