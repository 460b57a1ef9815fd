package review

import (
	"context"
	"crypto/rand"
	"errors"

	"hsync/agent"
)

// heldPlan is a plan that a page has been shown. Only that very plan can be applied.
type heldPlan struct {
	ID string `json:"id"`
	agent.TaskPlan
}

func (s *Server) decide(ctx context.Context, decisions []agent.Decision) (*standing, error) {
	s.changing.Lock()
	defer s.changing.Unlock()
	if err := s.host.Decide(s.feed.last(), decisions); err != nil {
		return nil, err
	}
	// A page sends none to learn what stands, which may be while it shows a plan.
	if len(decisions) > 0 {
		clear(s.plans)
		go s.host.ShareDecisions(context.WithoutCancel(ctx))
	}
	return brief(s.feed.decisions()), nil
}

func (s *Server) plan(ctx context.Context, task agent.Task) (heldPlan, error) {
	s.changing.Lock()
	defer s.changing.Unlock()
	// A plan goes on using its context when it is applied, long after this request.
	plan, err := s.host.PlanTask(context.WithoutCancel(ctx), task, s.feed.decisions())
	if err != nil {
		return heldPlan{}, err
	}
	s.plans[task] = heldPlan{rand.Text(), plan}
	return s.plans[task], nil
}

// apply gives the plan's warnings, to which applying may add.
func (s *Server) apply(ctx context.Context, id string) (warnings []string, err error) {
	s.changing.Lock()
	defer s.changing.Unlock()
	defer s.feed.wake()
	for task, held := range s.plans {
		if held.ID == id {
			delete(s.plans, task)
			// A change that has begun is seen through, even if the page has gone.
			err := held.Apply(context.WithoutCancel(ctx))
			return held.Warnings, err
		}
	}
	return nil, errors.New("that plan is out of date: close this and open it again")
}
