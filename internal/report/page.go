package report

import (
	"bytes"
	"compress/gzip"
	"embed"
	"encoding/base64"
	"html/template"
	"io"
	"strings"
	"sync"

	"github.com/sluice/sluice/internal/files/wording"
	"github.com/sluice/sluice/internal/web"
	"github.com/sluice/sluice/internal/web/plot"
)

//go:embed web
var embedded embed.FS

var assets = web.Folder{Files: embedded, Name: "web"}

// Page is a report that needs no other file.
type Page struct {
	template string
	content  interface{ head() *frontMatter }
	names    plot.Namer
	plots    []plot.Plot
}

// frontMatter is what every page begins with.
type frontMatter struct {
	Kind, Heading string
	// BasedOn is the description of a scenario that was changed, which may no longer be true.
	BasedOn string
	Setup   []string
	web.Assets
}

func (f *frontMatter) head() *frontMatter { return f }

// WriteHTML writes the page.
func (p *Page) WriteHTML(w io.Writer) error {
	head := p.content.head()
	head.Heading = wording.Clip(head.Heading, longestText)
	head.BasedOn = wording.Clip(head.BasedOn, longestText)
	pages, err := template.ParseFS(embedded, "web/parts.html", "web/"+p.template)
	if err != nil {
		return err
	}
	return pages.ExecuteTemplate(w, p.template, p.content)
}

// WritePlots writes the page's plots as data, from which sluice plot draws them.
func (p *Page) WritePlots(w io.Writer) error { return plot.Write(w, p.plots) }

// show makes plots part of the page, and leaves out those with nothing to draw.
func (p *Page) show(plots ...plot.Plot) (views []plotView) {
	for _, one := range plots {
		if len(one.Series) > 0 {
			views = append(views, p.showEven(one))
		}
	}
	return views
}

// showEven makes a plot part of the page, even if it is empty.
func (p *Page) showEven(one plot.Plot) plotView {
	if p.names == nil {
		p.names = plot.Namer{}
	}
	p.names.Name(&one)
	p.plots = append(p.plots, one)
	return plotView{Plot: one}
}

// plotView is a plot on a page; web/plots.js reads what parts.html makes of it.
type plotView struct {
	plot.Plot
	// Readouts has a line for each frame, if the plot follows the slider.
	Readouts []string
}

// SVG is the picture.
func (v plotView) SVG() (template.HTML, error) {
	var svg strings.Builder
	err := v.WriteSVGWithTips(&svg)
	return template.HTML(svg.String()), err
}

// CSV is packed, since it is read only if the reader asks for it.
func (v plotView) CSV() (template.HTML, error) { return packed(v.WriteCSV) }

// zippers are kept, since each takes a megabyte and a page has dozens of plots.
var zippers = sync.Pool{New: func() any {
	zipper, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // only a level can be wrong
	return zipper
}}

// packed is a text in gzip and base64, which unpack in web/download.js undoes. Escaping would only make it longer.
func packed(write func(io.Writer) error) (template.HTML, error) {
	var zipped bytes.Buffer
	zipper := zippers.Get().(*gzip.Writer)
	defer zippers.Put(zipper)
	zipper.Reset(&zipped)
	if err := write(zipper); err != nil {
		return "", err
	}
	err := zipper.Close()
	return template.HTML(base64.StdEncoding.EncodeToString(zipped.Bytes())), err
}
