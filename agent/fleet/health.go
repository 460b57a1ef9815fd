package fleet

import (
	"hsync/agent/internal/health"
	"hsync/checks/policy"
)

// Health is Status for the hooks, from digests that are at hand.
func (sv *Survey) Health(all []Heard, rules *policy.Policy) health.Fleet {
	var fleet health.Fleet
	for _, heard := range all {
		status := heard.Status(rules)
		fleet.Synced = fleet.Synced || !heard.Digest.Round.IsZero()
		fleet.Hosts = append(fleet.Hosts, health.Host{
			Name: status.Name, Optional: status.Optional, InReach: heard.Err == nil, Current: heard.Err == nil && !heard.Outdated,
			Failures: status.Failures, Update: status.ClientUpdate.Sentence(status.Name),
		})
	}
	for _, item := range sv.Waiting(all, rules) {
		fleet.Waiting = append(fleet.Waiting, health.Wait{Cause: item.Cause, Summary: item.Summary, Next: item.Next})
	}
	return fleet
}
