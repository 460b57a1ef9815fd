package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// Under Wine the test binary has more roles than hsync.
func init() {
	// Wine can run neither program, so these answer the probe and do nothing else.
	switch filepath.Base(os.Args[0]) {
	case "bash.exe":
		fmt.Println("GNU bash, version 5.2.37(1)-release")
		os.Exit(0)
	case "powershell.exe":
		fmt.Println("5.1.26100.1")
		os.Exit(0)
	}
	if name := os.Getenv(holdOpen); name != "" {
		holdUntilInputEnds(name)
	}
	if home := os.Getenv(windowsHome); home != "" {
		os.Setenv("USERPROFILE", home)
	}
}

func holdUntilInputEnds(name string) {
	file, err := os.Open(name)
	if err != nil {
		panic(err)
	}
	fmt.Println("held")
	_, _ = io.Copy(io.Discard, os.Stdin)
	file.Close()
	os.Exit(0)
}
