package nifi

// rules are by NiFi's types.
func rules() map[string]rule {
	return map[string]rule{
		"GetFile": {defaults: map[string]string{"pollingInterval": "0 sec", "settleTime": "0 sec"}, literal: []string{"fileFilter", "pathFilter"}},
	}
}
