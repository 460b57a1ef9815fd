package machine

import (
	"os/exec"

	"howett.net/plist"
)

// systemID asks ioreg, as the sysctl kern.uuid names the kernel and changes with each update.
func systemID() string {
	listing, _ := exec.Command("/usr/sbin/ioreg", "-a", "-r", "-d", "1", "-c", "IOPlatformExpertDevice").Output()
	var devices []struct{ IOPlatformUUID string }
	if _, err := plist.Unmarshal(listing, &devices); err != nil || len(devices) == 0 {
		return ""
	}
	return devices[0].IOPlatformUUID
}
