version: 1
name: Load only what is new
description: Remembers every order that it has loaded, and passes on only the new ones from exports that overlap.
parameters:
  in: ./in
  out: ./out
processors:
  read:
    type: GetFile
    name: Take exports
    properties: {inputDirectory: "#{in}"}
  new-only:
    type: DedupExact
    name: Not loaded before
    properties:
      field: order
      output: order, item, quantity
      # Every column is read as text, so that order numbers of only digits work too.
      recordReader: {type: CSVReader, properties: {schemaAccessStrategy: csv-header-derived}}
      global: true
      workspace: shop
      dataset: orders
      createDataset: true
  write:
    type: PutFile
    name: Write new orders
    properties: {directory: "#{out}", fileName: "${uuid}-${filename}"}
    terminate: [success]
connections:
  - {from: read, to: new-only}
  - {from: new-only, to: write}
