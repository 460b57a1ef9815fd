package languages

import (
	"testing"

	"hsync/internal/checktest"
)

func TestAModuleAboveTheScript(t *testing.T) {
	above := func(source, extra string, want ...string) checktest.Case {
		c := coded("a.py", source, want...)
		c.Name += extra
		c.Files["engine/__init__.py"], c.Files["engine/rules.py"], c.Files["random.py"] = "", "", ""
		if extra != "" {
			c.Files[extra] = ""
		}
		return c
	}
	checktest.Run(t, codeChecks, []checktest.Case{
		above("from engine.rules import judge", "", "python.import warn"),
		above("try:\n  import engine\nexcept ImportError:\n  pass", "", "python.import warn medium"),

		above("import os, sys\nsys.path.insert(0, os.path.dirname(os.path.dirname(__file__)))\nimport engine", ""),
		above("try:\n  from engine.rules import judge\nexcept ImportError:\n  from rules import judge", "hooks/rules.py"),
		above("import engine", "pyproject.toml"),
		above("import random", ""),
		above("import requests", ""),
	})
}
