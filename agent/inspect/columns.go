package inspect

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"hsync/agent/fleet"
	"hsync/agent/internal/digests"
	"hsync/agent/internal/peer"
	"hsync/agent/internal/state"
	"hsync/agent/internal/workspace"
	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/policy"
	"hsync/parity"
	"hsync/snapshots"
	"hsync/transport"
)

// columns are the hosts being compared. One that never reported has a status and no host.
type columns struct {
	rules    *policy.Policy
	hosts    []parity.Host
	statuses []fleet.HostStatus
	// heard stands for what the agents said.
	heard snapshots.ID
}

// newSystems lists the other systems that have a host with no files yet, whose own doctor cannot say what will break.
func (c *columns) newSystems() []facts.OS {
	return slices.DeleteFunc(facts.Systems(), func(system facts.OS) bool {
		judges := func(host parity.Host) bool { return host.Facts.OS == system && host.Tree.Len() > 0 }
		awaits := func(host parity.Host) bool { return host.Facts.OS == system && host.Tree.Len() == 0 }
		return c.hosts[0].Tree.Len() == 0 || slices.ContainsFunc(c.hosts, judges) || !slices.ContainsFunc(c.hosts, awaits)
	})
}

// mayRepair reports whether fix may have a repair for an open gap. A digest carries none, so one that only other hosts
// have may have one.
func (cm *Comparer) mayRepair(c *columns, gaps []parity.Gap) bool {
	offered := map[string]bool{}
	for _, host := range c.hosts {
		for _, result := range host.Results {
			offered[result.Finding] = offered[result.Finding] || cm.Inspector.offersRepair(result)
		}
	}
	return slices.ContainsFunc(gaps, func(gap parity.Gap) bool {
		return gap.IsOpen() && (offered[gap.Finding] || gap.Family() != checks.ParityFamily && !slices.ContainsFunc(gap.Hosts, c.isJudgedHere))
	})
}

func (c *columns) isJudgedHere(name string) bool {
	return slices.ContainsFunc(c.statuses, func(s fleet.HostStatus) bool { return s.Name == name && (s.Self || s.Predicted) })
}

func (cm *Comparer) hostColumns(ctx context.Context, options ParityOptions) (*columns, error) {
	paired, err := cm.State.Member.Paired()
	if err != nil {
		return nil, err
	}
	if _, err := cm.State.Policy.Effective(); err != nil {
		return nil, err
	}
	all := []fleet.Heard{{Host: transport.Host{Name: cm.State.Member.Name()}, Self: true}}
	table := &columns{}
	if paired {
		all = cm.Survey.AskAll(ctx, options.Live)
		table.heard = fleet.HashHeard(all)
	}
	// A peer may just have passed on a later policy.
	if table.rules, err = cm.State.Policy.Effective(); err != nil {
		return nil, err
	}
	table.rules.FailOn = cmp.Or(options.FailOn, table.rules.FailOn)
	for _, heard := range all {
		// The flags of this run may name another harness than the agent's.
		if heard.Self {
			if heard.Digest, err = cm.Digests.Own(ctx, table.rules); err != nil {
				return nil, err
			}
			heard.Seen = time.Now()
		}
		status := heard.Status(table.rules)
		if status.Reported {
			host, err := cm.column(ctx, heard)
			if err != nil {
				status.Online, status.Problem = false, err.Error()+", before all its files had arrived"
			}
			host.Away = status.Problem != "" && !status.Self
			table.hosts = append(table.hosts, host)
		}
		table.statuses = append(table.statuses, status)
	}
	return table, nil
}

// column completes a host's digest from its agent, if that is awake.
func (cm *Comparer) column(ctx context.Context, heard fleet.Heard) (parity.Host, error) {
	err := heard.Err
	if !heard.Self && err == nil {
		ctx, cancel := context.WithTimeout(ctx, peer.FetchTimeout)
		defer cancel()
		cm.Progress("Fetching files from " + heard.Host.Name)
		err = cm.Digests.Fetch(ctx, heard.Host.ID, heard.Digest)
		cm.Progress("")
	}
	host, incomplete := digests.Column(heard.Host.Name, heard.Digest, cm.Workspace)
	if incomplete == nil {
		return host, nil
	}
	return host, cmp.Or(err, incomplete)
}

// predictBehaviour gives a stock or simulated Windows, which runs nothing, what this host's run predicted for the
// same files.
func (c *columns) predictBehaviour(ran workspace.Exam) {
	for i, host := range c.hosts {
		sameFiles := host.Tree.IsZero() || host.Tree.ID() == c.hosts[0].Tree.ID()
		if ran.Live != nil && host.Facts.Stock && host.Facts.OS == facts.Windows && sameFiles {
			c.hosts[i].Behaviour = ran.Live.Predicted
		}
	}
}

func (c *columns) addFile(path string) error {
	data, err := state.ReadNamed(path)
	if err != nil {
		return err
	}
	host, made, err := digests.Import(data)
	if err != nil {
		return fmt.Errorf("cannot use %s: %w", path, err)
	}
	host.Carried = true
	c.add(host, fleet.HostStatus{File: true, Seen: made, Tree: host.Tree.ID(), Simulated: host.Facts.Stock, Client: host.Facts.Client})
	return nil
}

// add appends a column that is not in the roster, under a name that no other has.
func (c *columns) add(host parity.Host, status fleet.HostStatus) {
	status.Name, status.OS, status.Reported = host.Name, host.Facts.OS, true
	status.Count(host.Results, c.rules)
	for n := 2; slices.ContainsFunc(c.statuses, func(other fleet.HostStatus) bool { return other.Name == status.Name }); n++ {
		status.Name = fmt.Sprintf("%s-%d", host.Name, n)
	}
	host.Name = status.Name
	c.hosts, c.statuses = append(c.hosts, host), append(c.statuses, status)
}
