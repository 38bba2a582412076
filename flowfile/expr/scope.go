package expr

import (
	"os"
	"strconv"
	"strings"

	"github.com/weirflow/weir/flowfile"
)

// A Scope is what an expression can refer to, before the environment. Each part may be nil.
type Scope struct {
	FlowFile *flowfile.FlowFile
	// Variables are a processor's own, and hide attributes of the same name.
	Variables func(name string) (value string, isSet bool)
	// State answers getStateValue.
	State func(name string) (value string, isSet bool)
	// Quote changes the result of each expression that is not null, but not the text around it.
	Quote func(result string) string
	// Unset is told each name that is asked for and has no value.
	Unset func(name string)
}

func (s *Scope) lookup(name string) (value string, isSet bool) {
	if s.Variables != nil {
		if value, isSet = s.Variables(name); isSet {
			return value, true
		}
	}
	if f := s.FlowFile; f != nil {
		switch name {
		case "fileSize":
			return strconv.FormatInt(f.Content.Size, 10), true
		case "entryDate":
			return strconv.FormatInt(f.Created.UnixMilli(), 10), true
		case "lineageStartDate":
			return strconv.FormatInt(f.Entered.UnixMilli(), 10), true
		}
		if value, isSet = f.Attributes.Lookup(name); isSet {
			return value, true
		}
	}
	if value, isSet = environment(name); !isSet && s.Unset != nil {
		s.Unset(name)
	}
	return value, isSet
}

// environment is the only way to the environment, so that no function can reach Weir's secrets.
// It also knows the properties of Java that flows use for paths.
func environment(name string) (value string, isSet bool) {
	const own = "WEIR_"
	var err error
	switch name {
	case "file.separator":
		value = string(os.PathSeparator)
	case "line.separator":
		value = "\n"
	case "java.io.tmpdir":
		value = os.TempDir()
	case "user.home":
		value, err = os.UserHomeDir()
	case "user.dir":
		value, err = os.Getwd()
	default:
		if len(name) >= len(own) && strings.EqualFold(name[:len(own)], own) {
			return "", false
		}
		return os.LookupEnv(name)
	}
	return value, err == nil
}
