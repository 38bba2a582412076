package nifi

import (
	"slices"
	"strings"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flow/nifi/internal/export"
)

// alwaysPrimary has the types that NiFi keeps to the primary node, whatever a file says.
const alwaysPrimary = `CaptureChangeMySQL ConsumeBoxEnterpriseEvents ConsumeBoxEvents ConsumeElasticsearch ConsumeSlack GetHubSpot GetShopify GetZendesk
	ListAzureBlobStorage_v12 ListAzureDataLakeStorage ListBoxFile ListDatabaseTables ListDropbox ListFTP ListGCSBucket ListGoogleDrive ListHDFS ListS3 ListSFTP
	ListSmb ListenSlack QueryAirtableTable QueryDatabaseTable QueryDatabaseTableRecord SearchElasticsearch`

func isPrimaryOnly(c *export.Component) bool {
	return c.Schedule.Node == "PRIMARY" || c.Schedule.Strategy == "PRIMARY_NODE_ONLY" ||
		strings.HasPrefix(c.Class, "org.apache.nifi.") && slices.Contains(strings.Fields(alwaysPrimary), c.Type())
}

// loadBalance comes with a note if it is not honoured.
func loadBalance(c *export.Connection) (_ flow.LoadBalance, note string) {
	switch c.Balance {
	case "", "DO_NOT_LOAD_BALANCE":
		return flow.LoadBalance{}, ""
	case "ROUND_ROBIN":
		return flow.LoadBalance{Strategy: flow.RoundRobin}, ""
	case "SINGLE_NODE":
		return flow.LoadBalance{Strategy: flow.SingleNode}, ""
	case "PARTITION_BY_ATTRIBUTE":
		if strings.TrimSpace(c.BalanceAttribute) == "" || strings.Contains(c.BalanceAttribute, "${") {
			// NiFi evaluates nothing here. No FlowFile has such an attribute, so all go to the same node.
			return flow.LoadBalance{Strategy: flow.SingleNode}, ""
		}
		return flow.LoadBalance{Strategy: flow.ByAttribute, Attribute: literal(c.BalanceAttribute)}, ""
	}
	return flow.LoadBalance{}, "Load Balance Strategy is " + c.Balance + ", and is not honoured"
}
