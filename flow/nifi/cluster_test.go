package nifi_test

import (
	"fmt"
	"testing"
)

func TestClusterSettingsCarryOverFromXML(t *testing.T) {
	for name, text := range map[string]string{
		"a template": `<template encoding-version="1.3"><name>t</name><snippet>
			<processors><id>a</id><name>a</name><type>%[1]sGenerateFlowFile</type><config><executionNode>PRIMARY</executionNode></config></processors>
			<funnels><id>b</id></funnels>
			<connections><id>c</id><source><id>a</id></source><destination><id>b</id></destination><selectedRelationships>success</selectedRelationships>%[2]s
				<loadBalancePartitionAttribute>shop</loadBalancePartitionAttribute></connections></snippet></template>`,
		"flow.xml": `<flowController encoding-version="1.4"><rootGroup><id>r</id><name>t</name>
			<processor><id>a</id><name>a</name><class>%[1]sGenerateFlowFile</class><executionNode>PRIMARY</executionNode></processor>
			<funnel><id>b</id></funnel>
			<connection><id>c</id><sourceId>a</sourceId><destinationId>b</destinationId><relationship>success</relationship>%[2]s
				<partitioningAttribute>shop</partitioningAttribute></connection></rootGroup></flowController>`,
	} {
		t.Run(name, func(t *testing.T) {
			const balance = `<loadBalanceStrategy>PARTITION_BY_ATTRIBUTE</loadBalanceStrategy><loadBalanceCompression>COMPRESS_ATTRIBUTES_ONLY</loadBalanceCompression>`
			im := importText(t, fmt.Sprintf(text, "org.apache.nifi.processors.standard.", balance))
			if im.has(t, "primaryOnly: true", "loadBalance: {attribute: shop}", "a is supported"); len(im.Todo) > 0 {
				t.Errorf("it leaves to do: %q", im.Todo)
			}
		})
	}
}
