version: 1
name: First login per address
description: Keeps the first login from each address, and sets the later ones aside.
parameters:
  in: ./in
  out: ./out
processors:
  read:
    type: GetFile
    name: Read logins
    properties: {inputDirectory: "#{in}", keepSourceFile: true, pollingInterval: 3 sec}
  first:
    type: Dedup
    name: First per address
    properties: {dedupKey: ip, keep: first}
  write-first:
    type: PutFile
    name: Write first logins
    properties: {directory: "#{out}/first", conflictResolutionStrategy: replace}
    terminate: [success]
  write-later:
    type: PutFile
    name: Write later logins
    properties: {directory: "#{out}/later", conflictResolutionStrategy: replace}
    terminate: [success]
connections:
  - {from: read, to: first}
  - {from: first, to: write-first}
  - {from: first, relationships: [duplicate], to: write-later}
