package export

import "cmp"

// pairs reads a map: a JSON object, or XML's list of entries.
func (r *reader) pairs(n *node) (list []Property) {
	if !r.isJSON {
		return pairs(n.all("entry"))
	}
	for _, field := range n.fields() {
		list = append(list, Property{Key: field.name, Value: field.value, IsSet: !field.isNull})
	}
	return list
}

func pairs(entries []*node) (list []Property) {
	for _, entry := range entries {
		list = append(list, Property{Key: entry.text("key", "name"), Value: entry.text("value"), IsSet: entry.child("value") != nil})
	}
	return list
}

// properties has each key once. A sensitive property that was left out of the file is there, and unset.
func (r *reader) properties(config *node) (list []Property) {
	at := map[string]int{}
	for _, p := range append(r.pairs(config.child("properties")), pairs(config.all("property"))...) {
		if _, twice := at[p.Key]; !twice {
			at[p.Key], list = len(list), append(list, p)
		}
	}
	for _, d := range config.child("propertyDescriptors", "descriptors").fields() {
		key := d.name
		if !r.isJSON {
			key, d = d.text("key"), d.child("value")
		}
		i, found := at[key]
		if !found && d.word("sensitive") != "true" {
			continue
		} else if !found {
			i, at[key], list = len(list), len(list), append(list, Property{Key: key})
		}
		p := &list[i]
		p.DisplayName, p.Sensitive = cmp.Or(d.text("displayName"), key), d.word("sensitive") == "true"
		service := d.word("identifiesControllerService")
		p.IsService = service != "" && service != "false"
		p.Dynamic, p.Evaluated = fact(d.word("dynamic")), fact(d.word("supportsEl"))
		r.marksDynamic = r.marksDynamic || p.Dynamic == Yes
		// An old template says what its NiFi took for an unset property, which a later one may not.
		if preset := d.child("defaultValue"); preset != nil && !p.IsSet {
			p.Value, p.IsSet = preset.value, true
		}
	}
	return list
}

func fact(text string) Fact {
	switch text {
	case "true":
		return Yes
	case "false":
		return No
	}
	return Unknown
}
