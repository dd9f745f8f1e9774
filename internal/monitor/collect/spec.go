package collect

import (
	"cmp"
	"errors"
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/files/document"
	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/internal/files/textfile"
)

// Spec is an entry of a list of sources. Its keys are described in docs/watch/collecting.md.
type Spec struct {
	// URL may have {switch} or {host}, and then stands for one source for each in the cabling.
	URL    string   `yaml:"url" required:"true"`
	Only   []string `yaml:"only"` // names or patterns, which narrow those
	Device string   `yaml:"device"`

	TLS        *bool  `yaml:"tls"`
	Verify     *bool  `yaml:"verify"`
	CAFile     string `yaml:"ca_file"`
	CertFile   string `yaml:"cert_file"`
	KeyFile    string `yaml:"key_file"`
	ServerName string `yaml:"server_name"`

	User         string `yaml:"user"`
	PasswordFile string `yaml:"password_file" excludes:"password_env"`
	PasswordEnv  string `yaml:"password_env"`
	TokenFile    string `yaml:"token_file" excludes:"token_env"`
	TokenEnv     string `yaml:"token_env"`

	// These are for Prometheus.
	Match       string `yaml:"match"`
	DeviceLabel string `yaml:"device_label"`

	from   problem.Problem // where it was written
	folder string          // that its paths are relative to
}

// ReadSources reads a YAML list of them.
func ReadSources(path string) ([]Spec, error) {
	file, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	return ParseSources(file)
}

// ParseSources is ReadSources for a file in memory.
func ParseSources(file textfile.File) ([]Spec, error) {
	var list struct {
		Version int    `yaml:"version" range:"1..1"`
		Sources []Spec `yaml:"sources" required:"true"`
	}
	origins, err := document.Load(file, &list)
	if p, ok := errors.AsType[*problem.Problem](err); ok {
		withoutQuotations(p)
	}
	for i := 0; err == nil && i < len(list.Sources); i++ {
		s := &list.Sources[i]
		s.folder = filepath.Dir(file.Name)
		s.from.Key = "sources." + strconv.Itoa(i)
		s.from.File, s.from.Line = origins.Position(s.from.Key)
		err = s.located(s.complete())
	}
	if err != nil {
		return nil, err
	}
	return list.Sources, nil
}

var (
	quotation = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	misspelt  = regexp.MustCompile(`^unknown key "[a-z_]+"`)
)

// withoutQuotations keeps out of an error a secret that was put where it does not belong.
func withoutQuotations(p *problem.Problem) {
	if !misspelt.MatchString(p.Cause) {
		p.Cause = quotation.ReplaceAllString(p.Cause, "what is there")
	}
}

// ParseSource reads a URL, whose query may have the other keys: redis://{switch}?password_env=NAME.
func ParseSource(text string) (Spec, error) {
	s := Spec{URL: text, from: problem.Problem{Key: "source"}}
	err := s.located(s.complete())
	return s, err
}

func (s *Spec) located(err error) error {
	if err == nil {
		return nil
	}
	p := s.from
	p.Cause = err.Error()
	return &p
}

// The kinds of source, which are the schemes of their URLs.
const (
	kindRedis      = "redis"
	kindGNMI       = "gnmi"
	kindAgent      = "agent"
	kindPrometheus = "prometheus"
	kindExec       = "exec"
	kindFile       = "file"
)

var (
	secureKeys = []string{
		"tls",
		"verify",
		"ca_file",
		"cert_file",
		"key_file",
		"server_name",
		"user",
		"password_file",
		"password_env",
	}
	// keysOf has those that mean something to each kind.
	keysOf = map[string][]string{
		kindRedis:      slices.Concat(secureKeys, []string{"only", "device"}),
		kindGNMI:       slices.Concat(secureKeys, []string{"only", "device"}),
		kindAgent:      slices.Concat(secureKeys, []string{"only", "device", "token_file", "token_env"}),
		kindPrometheus: slices.Concat(secureKeys, []string{"token_file", "token_env", "match", "device_label"}),
		kindExec:       {},
		kindFile:       {},
	}
	errSecretInURL = errors.New(
		"a URL may hold no password or token; use user, and password_file, password_env, token_file or token_env")
)

func (s *Spec) kind() string {
	kind, _, _ := strings.Cut(s.URL, ":")
	return kind
}

// complete moves the URL's query into the keys, and checks them. No error quotes a value, which may be a secret.
func (s *Spec) complete() error {
	kind, rest, _ := strings.Cut(s.URL, ":")
	keys, known := keysOf[kind]
	isLocal := kind == kindExec || kind == kindFile
	switch {
	case !known:
		return errors.New(
			"expected a URL that begins with redis://, gnmi://, " +
				"agent:// or prometheus://, or exec:COMMAND or file:PATH")
	case isLocal && strings.Trim(rest, " ") == "":
		return errors.New("nothing follows " + kind + ":")
	case kind == kindExec:
		if _, err := parseCommands(rest); err != nil {
			return err
		}
	case !isLocal:
		if err := s.takeQuery(keys); err != nil {
			return err
		}
		if _, err := s.address("device"); err != nil {
			return err
		}
	}
	for _, set := range document.Diff(&Spec{URL: s.URL}, s) {
		if key, _, _ := strings.Cut(set.Key, "."); !slices.Contains(keys, key) {
			return errors.New(key + " means nothing to a source of the kind " + kind)
		}
	}
	return s.checkTogether()
}

func (s *Spec) checkTogether() error {
	switch each := s.each(); {
	case each != "" && !slices.Contains(keysOf[s.kind()], "only"):
		return errors.New(each + " is for redis://, gnmi:// and agent://")
	case each == "" && s.Only != nil:
		return errors.New("only narrows a URL with {switch} or {host}, and this has neither")
	case each != "" && s.Device != "":
		return errors.New("device names one device, and " + each + " stands for many")
	case (s.CertFile == "") != (s.KeyFile == ""):
		return errors.New("cert_file and key_file go together")
	case !s.usesTLS() && s.speaksOfCertificates():
		return errors.New("certificates need TLS, and tls is false")
	case s.DeviceLabel != "" && !labelName.MatchString(s.DeviceLabel):
		return errors.New("device_label is not the name of a label")
	case s.Match != "" && !matchers.MatchString(s.Match):
		return errors.New(`match is not a list of matchers, such as job="gpu",pod=~"a|b"`)
	case s.PasswordFile+s.PasswordEnv != "" && s.TokenFile+s.TokenEnv != "":
		return errors.New("give a password or a token, not both")
	}
	return document.Check(s)
}

func (s *Spec) takeQuery(keys []string) error {
	base, query, _ := strings.Cut(s.URL, "?")
	values, err := url.ParseQuery(query)
	if strings.Contains(base, "@") || values.Has("password") || values.Has("token") {
		return errSecretInURL
	} else if err != nil {
		return errors.New("what follows ? is not key=value&key=value")
	}
	s.URL = base
	for _, key := range slices.Sorted(maps.Keys(values)) {
		value := strconv.Quote(values.Get(key))
		switch {
		case !slices.Contains(keys, key):
			return errors.New("after ?, " + s.kind() + ":// takes only " + strings.Join(keys, ", "))
		case key == "only":
			s.Only = append(s.Only, values[key]...)
			continue
		case key == "tls" || key == "verify":
			value = values.Get(key)
		}
		if document.Set(s, key, value, "") != nil || values.Get(key) == "" {
			return errors.New(key + " has no usable value")
		}
	}
	return nil
}

// The marks that stand for many devices. Where eachHost is all of a URL's host, it takes the fabric's address for the
// host if there is one, and eachHostName never does.
const eachSwitch, eachHost, eachHostName = "{switch}", "{host}", "{hostname}"

func (s *Spec) each() string {
	for _, mark := range []string{eachSwitch, eachHost, eachHostName} {
		if strings.Contains(s.URL, mark) {
			return mark
		}
	}
	return ""
}

// address is the URL of a source on the network, for one device.
func (s *Spec) address(device string) (*url.URL, error) {
	text := s.URL
	if s.each() != "" {
		text = strings.ReplaceAll(text, s.each(), device)
	}
	u, err := url.Parse(text)
	if err != nil || u.User != nil || u.Fragment+u.RawQuery != "" ||
		u.Hostname() == "" && (s.kind() != kindRedis || u.Path == "") {
		return nil, errors.New("expected " + s.kind() + "://HOST or " + s.kind() + "://HOST:PORT")
	}
	if u.Host != "" && len(u.Path) > 1 && (s.kind() == kindRedis || s.kind() == kindGNMI) {
		return nil, errors.New("nothing may follow the port: Sluice picks the databases itself")
	}
	return u, nil
}

func (s *Spec) usesTLS() bool {
	return *cmp.Or(s.TLS, new(s.kind() == kindGNMI || s.speaksOfCertificates()))
}

func (s *Spec) speaksOfCertificates() bool {
	return s.CAFile+s.CertFile+s.ServerName != "" || s.Verify != nil
}

func (s *Spec) path(name string) string {
	if name == "" || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(s.folder, name)
}
