<?xml version="1.0" encoding="UTF-8" standalone="yes"?>
<template encoding-version="1.3">
  <name>Orders</name>
  <snippet>
    <processors>
      <id>1</id><name>Read orders</name><type>org.apache.nifi.processors.standard.GetFile</type><state>RUNNING</state>
      <position><x>0.0</x><y>0.0</y></position>
      <config>
        <schedulingStrategy>CRON_DRIVEN</schedulingStrategy><schedulingPeriod>0 30 6 ? * 2-6</schedulingPeriod>
        <properties>
          <entry><key>Input Directory</key><value>in</value></entry>
          <entry><key>Maximum File Age</key></entry>
        </properties>
      </config>
      <relationships><name>success</name><autoTerminate>false</autoTerminate></relationships>
    </processors>
    <processGroups>
      <id>2</id><name>Store</name><position><x>0.0</x><y>400.0</y></position>
      <variables><entry><key>folder</key><value>out</value></entry></variables>
      <contents>
        <inputPorts><id>3</id><name>In</name><position><x>0.0</x><y>0.0</y></position></inputPorts>
        <processors>
          <id>4</id><name>Write</name><type>org.apache.nifi.processors.standard.PutFile</type><state>DISABLED</state>
          <position><x>0.0</x><y>200.0</y></position>
          <config>
            <concurrentlySchedulableTaskCount>2</concurrentlySchedulableTaskCount><penaltyDuration>5 sec</penaltyDuration><retryCount>3</retryCount>
            <properties><entry><key>Directory</key><value>${folder}</value></entry></properties>
          </config>
          <relationships><name>failure</name><retry>true</retry></relationships>
          <relationships><name>success</name><autoTerminate>true</autoTerminate></relationships>
        </processors>
        <connections><source><id>3</id></source><destination><id>4</id></destination></connections>
      </contents>
    </processGroups>
    <connections>
      <source><id>1</id></source><destination><id>3</id><groupId>2</groupId></destination><selectedRelationships>success</selectedRelationships>
      <backPressureObjectThreshold>50</backPressureObjectThreshold><flowFileExpiration>1 hour</flowFileExpiration>
      <prioritizers>org.apache.nifi.prioritizer.NewestFlowFileFirstPrioritizer</prioritizers>
      <bends><x>500.0</x><y>250.0</y></bends>
    </connections>
    <labels><label>Daily</label><position><x>500.0</x><y>0.0</y></position><width>200.0</width><height>100.0</height></labels>
  </snippet>
</template>
