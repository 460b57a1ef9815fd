// Package machine tells one machine from another, by the id that its system keeps across restarts and renames.
package machine

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"sync"
)

// Mark stands for this machine without giving its id away. It is empty where the system has none, as in many containers.
var Mark = sync.OnceValue(func() string {
	id := strings.TrimSpace(systemID())
	if id == "" {
		return ""
	}
	sum := sha256.Sum256([]byte("hsync machine 1 " + id))
	return hex.EncodeToString(sum[:16])
})
