package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"hsync/agent/internal/digests"
	"hsync/agent/internal/local"
	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/policy"
	"hsync/internal/durable"
	"hsync/parity"
	"hsync/transport"
)

// fetchTimeout is how long an awake peer has to send the files that this host lacks.
const fetchTimeout = time.Minute

// ParityOptions add columns.
type ParityOptions struct {
	// Targets are stock profiles. With no other host to compare with, all three are used.
	Targets []facts.OS
	// With names digest files.
	With []string
	// Live has every host run its hooks first. Without it, hosts report what their last run showed.
	Live bool
}

// ParityReport has a column for each host and a row for each gap.
type ParityReport struct {
	// Green is false when any gap is a failure. It says nothing of hosts that were silent.
	Green  bool            `json:"green"`
	FailOn checks.Severity `json:"failOn"`
	Hosts  []HostStatus    `json:"hosts"`
	Gaps   []parity.Gap    `json:"gaps"`

	columns []parity.Host
}

// Parity compares this host with its peers, with carried digests and with stock profiles.
func (h *Host) Parity(ctx context.Context, options ParityOptions) (ParityReport, error) {
	paired, err := h.paired()
	if err != nil {
		return ParityReport{}, err
	}
	// Peers have not seen a workspace that was named here.
	alone := (!paired || len(h.fleet.Roster().Hosts()) == 1) && len(options.With) == 0
	if (alone || h.machine.Project != "") && len(options.Targets) == 0 {
		options.Targets = facts.Systems()
	}
	var ran local.Exam
	if options.Live {
		if ran, err = h.runLive(ctx, true); err != nil {
			return ParityReport{}, err
		}
	}
	table, err := h.hostColumns(ctx, options.Live)
	if err != nil {
		return ParityReport{}, err
	}
	for _, file := range options.With {
		if err := table.addFile(file); err != nil {
			return ParityReport{}, err
		}
	}
	doctor, err := h.machine.Doctor(local.View{})
	if err != nil {
		return ParityReport{}, err
	}
	for _, exam := range doctor.Predict(ctx, options.Targets...) {
		table.add(parity.Host{Name: string(exam.Facts.OS), Facts: *exam.Facts, Results: exam.Results}, HostStatus{Predicted: true})
	}
	table.predictBehaviour(ran)
	gaps := parity.Compare(table.hosts, table.rules, time.Now())
	return ParityReport{
		Green:  !slices.ContainsFunc(gaps, func(gap parity.Gap) bool { return gap.Blocks(table.rules.FailOn) }),
		FailOn: table.rules.FailOn, Hosts: table.statuses, Gaps: orEmpty(gaps), columns: table.hosts,
	}, ctx.Err()
}

// columns are the hosts being compared. One that never reported has a status and no host.
type columns struct {
	rules    *policy.Policy
	hosts    []parity.Host
	statuses []HostStatus
}

func (h *Host) hostColumns(ctx context.Context, live bool) (*columns, error) {
	paired, err := h.paired()
	if err != nil {
		return nil, err
	}
	if _, err := h.policy(); err != nil {
		return nil, err
	}
	words := []lastWord{{host: transport.Host{Name: h.name()}, self: true}}
	if paired {
		words = h.survey(ctx, live)
	}
	// A peer may just have passed on a later policy.
	table := &columns{}
	if table.rules, err = h.policy(); err != nil {
		return nil, err
	}
	for _, word := range words {
		// The flags of this run may name another harness than the agent's.
		if word.self {
			if word.digest, err = h.ownDigest(ctx, table.rules); err != nil {
				return nil, err
			}
			word.seen = time.Now()
		}
		status := word.status(table.rules)
		if status.Reported {
			host, err := h.column(ctx, word)
			if err != nil {
				status.Online, status.Problem = false, err.Error()+", before all its files had arrived"
			}
			table.hosts = append(table.hosts, host)
		}
		table.statuses = append(table.statuses, status)
	}
	return table, nil
}

// column completes a host's digest from its agent, if that is awake.
func (h *Host) column(ctx context.Context, word lastWord) (parity.Host, error) {
	objects, err := h.machine.Store()
	if err != nil {
		return parity.Host{}, err
	}
	if err = word.err; !word.self && err == nil {
		ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
		defer cancel()
		h.progress("Fetching files from " + word.host.Name)
		err = h.book().Fetch(ctx, word.host.ID, word.digest)
		h.progress("")
	}
	host, incomplete := digests.Column(word.host.Name, word.digest, objects)
	if incomplete == nil {
		return host, nil
	}
	return host, cmp.Or(err, incomplete)
}

// predictBehaviour gives a stock or simulated Windows, which runs nothing, what this host's run predicted for the
// same files.
func (c *columns) predictBehaviour(ran local.Exam) {
	for i, host := range c.hosts {
		sameFiles := host.Tree == nil || maps.Equal(host.Tree, c.hosts[0].Tree)
		if ran.Live != nil && host.Facts.Stock && host.Facts.OS == facts.Windows && sameFiles {
			c.hosts[i].Behaviour = ran.Live.Predicted
		}
	}
}

func (c *columns) addFile(path string) error {
	data, err := readFile(path)
	if err != nil {
		return err
	}
	host, made, err := digests.Import(data)
	if err != nil {
		return fmt.Errorf("cannot use %s: %w", path, err)
	}
	c.add(host, HostStatus{File: true, Seen: made, Tree: host.Tree.ID(), Simulated: host.Facts.Stock, Client: host.Facts.Client})
	return nil
}

// add appends a column that is not in the roster, under a name that no other has.
func (c *columns) add(host parity.Host, status HostStatus) {
	status.Name, status.OS, status.Reported = host.Name, host.Facts.OS, true
	status.count(host.Results, c.rules)
	for n := 2; slices.ContainsFunc(c.statuses, func(other HostStatus) bool { return other.Name == status.Name }); n++ {
		status.Name = fmt.Sprintf("%s-%d", host.Name, n)
	}
	host.Name = status.Name
	c.hosts, c.statuses = append(c.hosts, host), append(c.statuses, status)
}

// readFile reads a file that the owner named.
func readFile(path string) ([]byte, error) {
	data, err := local.ReadRegular(os.DirFS(filepath.Dir(path)), filepath.Base(path))
	if errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("%s does not exist", path)
	}
	return data, err
}

// ExportDigest writes this host's digest to a file, for `parity --with` on a machine it cannot reach.
func (h *Host) ExportDigest(ctx context.Context, path string) (Fingerprint, error) {
	rules, err := h.policy()
	if err != nil {
		return Fingerprint{}, err
	}
	captured, err := h.capture(rules)
	if err != nil {
		return Fingerprint{}, err
	}
	digest, err := digests.Make(ctx, h.machine, captured, rules)
	if err != nil {
		return Fingerprint{}, err
	}
	signer, done, err := h.signer()
	if err != nil {
		return Fingerprint{}, err
	}
	defer done()
	objects, err := h.machine.Store()
	if err != nil {
		return Fingerprint{}, err
	}
	data, err := digests.Export(signer, digest, objects)
	if err != nil {
		return Fingerprint{}, err
	}
	return fingerprintOf(captured.Tree), durable.WriteFile(path, data, 0o600)
}

// signer is this host's key, or before init one made for the occasion.
func (h *Host) signer() (fleet *transport.Fleet, done func(), err error) {
	if paired, err := h.paired(); paired || err != nil {
		return h.fleet, func() {}, err
	}
	dir, err := os.MkdirTemp(h.machine.StateDir, "key")
	if err != nil {
		return nil, nil, err
	}
	done = func() { os.RemoveAll(dir) }
	if fleet, err = transport.Create(dir, transport.Options{Name: defaultName()}); err != nil {
		done()
	}
	return fleet, done, err
}
