version: 1
name: Purchases
description: Turns each purchase file into totals per customer, and five other reports.
parameters:
  in: ./in
  out: ./out
  schema: |
    {"type": "record", "name": "Purchase", "fields": [
      {"name": "purchase_no", "type": "long"},
      {"name": "customer_id", "type": "long"},
      {"name": "item_id", "type": ["null", "long"]},
      {"name": "item_name", "type": ["null", "string"]},
      {"name": "price", "type": ["null", "double"]},
      {"name": "quantity", "type": ["null", "int"]},
      {"name": "total_price", "type": ["null", "double"]},
      {"name": "avg_price", "type": ["null", "double"]},
      {"name": "total_quantity", "type": ["null", "int"]}]}
processors:
  read:
    type: GetFile
    name: Read purchase files
    description: Reads the folder again every few seconds, so the reports follow when you add or edit a file.
    properties: {inputDirectory: "#{in}", keepSourceFile: true, pollingInterval: 3 sec}
  to-avro:
    type: ConvertRecord
    name: CSV to Avro
    properties:
      recordReader: {type: CSVReader, properties: {schemaText: "#{schema}"}}
      recordWriter: {type: AvroRecordSetWriter}
  totals-xml:
    type: AggregateRecord
    name: Totals per customer
    description: What each customer spent on a purchase, where that is over 100.
    properties:
      outputFormat: XML
      schemaText: "#{schema}"
      returnColumns: &spend
        - {column: purchase_no}
        - {column: customer_id}
        - {column: price * quantity, function: SUM, alias: total_price}
      groupFilters:
        - {column: total_price, operator: ">", value: 100}
      orderBy:
        - {column: total_price}
  totals-avro:
    type: AggregateRecord
    name: Totals as Avro
    properties:
      schemaText: "#{schema}"
      returnColumns: *spend
      groupFilters:
        - {column: total_price, operator: ">", value: 100}
      orderBy:
        - {column: total_price}
  averages:
    type: AggregateRecord
    name: Average price
    properties:
      outputFormat: CSV
      schemaText: "#{schema}"
      returnColumns:
        - {column: purchase_no}
        - {column: customer_id}
        - {column: price, function: AVG, alias: avg_price}
        - {column: quantity, function: SUM, alias: total_quantity}
      rowFilters:
        - {column: quantity, operator: ">", value: 0}
      groupFilters:
        - {column: quantity, function: SUM, operator: ">", value: 0}
      orderBy:
        - {column: total_quantity}
        - {column: purchase_no}
  smallest:
    type: AggregateRecord
    name: Four smallest orders
    properties:
      outputFormat: JSON
      returnColumns:
        - {column: customer_id}
        - {column: purchase_no}
      rowFilters:
        - {column: price, operator: ">", value: 7}
      orderBy:
        - {column: quantity}
        - {column: price}
      limit: 4
  all-json:
    type: AggregateRecord
    name: All rows as JSON
    properties: {outputFormat: JSON, schemaText: "#{schema}"}
  all-csv:
    type: AggregateRecord
    name: All rows as CSV
    properties: {outputFormat: CSV}
  write-totals-xml:
    type: PutFile
    name: Write totals
    properties: {directory: "#{out}/totals-xml", fileName: "${filename}.xml", conflictResolutionStrategy: replace}
    terminate: [success]
  write-totals-avro:
    type: PutFile
    name: Write Avro totals
    properties: {directory: "#{out}/totals-avro", fileName: "${filename}.avro", conflictResolutionStrategy: replace}
    terminate: [success]
  write-averages:
    type: PutFile
    name: Write averages
    properties: {directory: "#{out}/averages", conflictResolutionStrategy: replace}
    terminate: [success]
  write-smallest:
    type: PutFile
    name: Write smallest orders
    properties: {directory: "#{out}/smallest", fileName: "${filename}.json", conflictResolutionStrategy: replace}
    terminate: [success]
  write-all-json:
    type: PutFile
    name: Write JSON
    properties: {directory: "#{out}/all-json", fileName: "${filename}.json", conflictResolutionStrategy: replace}
    terminate: [success]
  write-all-csv:
    type: PutFile
    name: Write CSV
    properties: {directory: "#{out}/all-csv", conflictResolutionStrategy: replace}
    terminate: [success]
connections:
  - {from: read, to: to-avro}
  - {from: to-avro, to: totals-xml}
  - {from: to-avro, to: totals-avro}
  - {from: to-avro, to: averages}
  - {from: to-avro, to: smallest}
  - {from: to-avro, to: all-json}
  - {from: to-avro, to: all-csv}
  - {from: totals-xml, to: write-totals-xml}
  - {from: totals-avro, to: write-totals-avro}
  - {from: averages, to: write-averages}
  - {from: smallest, to: write-smallest}
  - {from: all-json, to: write-all-json}
  - {from: all-csv, to: write-all-csv}
