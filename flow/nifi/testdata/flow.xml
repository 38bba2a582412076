<?xml version="1.0" encoding="UTF-8" standalone="no"?>
<flowController encoding-version="1.4">
  <rootGroup>
    <id>0</id><name>Orders</name>
    <processor>
      <id>1</id><name>Read orders</name><class>org.apache.nifi.processors.standard.GetFile</class><scheduledState>RUNNING</scheduledState>
      <position x="0.0" y="0.0"/>
      <schedulingStrategy>CRON_DRIVEN</schedulingStrategy><schedulingPeriod>0 30 6 ? * 2-6</schedulingPeriod>
      <property><name>Input Directory</name><value>in</value></property>
      <property><name>Maximum File Age</name></property>
    </processor>
    <processGroup>
      <id>2</id><name>Store</name><position x="0.0" y="400.0"/>
      <variable name="folder" value="out"/>
      <inputPort><id>3</id><name>In</name><position x="0.0" y="0.0"/></inputPort>
      <processor>
        <id>4</id><name>Write</name><class>org.apache.nifi.processors.standard.PutFile</class><scheduledState>DISABLED</scheduledState>
        <position x="0.0" y="200.0"/>
        <maxConcurrentTasks>2</maxConcurrentTasks><penalizationPeriod>5 sec</penalizationPeriod><retryCount>3</retryCount>
        <property><name>Directory</name><value>${folder}</value></property>
        <retriedRelationship>failure</retriedRelationship><autoTerminatedRelationship>success</autoTerminatedRelationship>
      </processor>
      <connection><sourceId>3</sourceId><destinationId>4</destinationId><relationship/></connection>
    </processGroup>
    <connection>
      <sourceId>1</sourceId><destinationId>3</destinationId><destinationGroupId>2</destinationGroupId><relationship>success</relationship>
      <maxWorkQueueSize>50</maxWorkQueueSize><flowFileExpiration>1 hour</flowFileExpiration>
      <queuePrioritizerClass>org.apache.nifi.prioritizer.NewestFlowFileFirstPrioritizer</queuePrioritizerClass>
      <bendPoints><bendPoint x="500.0" y="250.0"/></bendPoints>
    </connection>
    <label><value>Daily</value><position x="500.0" y="0.0"/><size height="100.0" width="200.0"/></label>
  </rootGroup>
</flowController>
