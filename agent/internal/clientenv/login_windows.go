package clientenv

import (
	"context"
	"time"

	"golang.org/x/sys/windows"
)

// maxAge is short because asking starts no program.
const maxAge = time.Second

// freshLogin gives what Windows would give a new terminal, which follows the registry.
func freshLogin(context.Context, string, string) (variables, error) {
	var token windows.Token
	if err := windows.OpenProcessToken(windows.CurrentProcess(), windows.TOKEN_QUERY|windows.TOKEN_DUPLICATE|windows.TOKEN_IMPERSONATE, &token); err != nil {
		return nil, err
	}
	defer token.Close()
	entries, err := token.Environ(false)
	return parse(entries), err
}
