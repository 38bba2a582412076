version: 1
name: Orders
parameters:
  folder: out
groups:
  store:
    name: Store
    position: [34, 350]
processors:
  read-orders:
    type: GetFile
    name: Read orders
    properties:
      inputDirectory: in
      pollingInterval: 0 sec
      settleTime: 0 sec
    schedule:
      cron: 0 30 6 ? * MON-FRI
    position: [21, 11]
  in:
    type: InputPort
    name: In
    group: store
    position: [6, -1]
  write:
    type: PutFile
    name: Write
    disabled: true
    properties:
      directory: ${folder:replaceNull(#{folder})}
    schedule:
      concurrentTasks: 2
      penalty: 5 sec
    retry:
      relationships: [failure]
      count: 3
    terminate: [success]
    group: store
    position: [21, 171]
connections:
  - {from: in, to: write}
  - {from: read-orders, to: in, backPressure: {count: 50}, queue: {prioritizers: [newestFirst], expiration: 1 hour}, bends: [[400, 200]]}
labels:
  label:
    text: Daily
    position: [400, 0]
    size: [160, 80]
    fontSize: 12
