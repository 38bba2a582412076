version: 1
name: Clean a question-and-answer set
description: Keeps the fullest answer to each question, then drops questions that were typed a little differently.
parameters:
  in: ./in
  out: ./out
processors:
  read:
    type: GetFile
    name: Read questions
    properties: {inputDirectory: "#{in}", keepSourceFile: true, pollingInterval: 3 sec}
  exact:
    type: DedupExact
    name: Same question
    properties: {field: question, output: "id, question, answer"}
  fuzzy:
    type: DedupFuzzy
    name: Nearly the same
    properties: {field: question, threshold: 3, output: "id, question, answer"}
  write-clean:
    type: PutFile
    name: Write the clean set
    properties: {directory: "#{out}/clean", conflictResolutionStrategy: replace}
    terminate: [success]
  write-repeated:
    type: PutFile
    name: Write repeats
    properties: {directory: "#{out}/repeated", conflictResolutionStrategy: replace}
    terminate: [success]
  write-similar:
    type: PutFile
    name: Write near repeats
    properties: {directory: "#{out}/similar", conflictResolutionStrategy: replace}
    terminate: [success]
  write-blank:
    type: PutFile
    name: Write rows with no question
    properties: {directory: "#{out}/no-question", conflictResolutionStrategy: replace}
    terminate: [success]
connections:
  - {from: read, to: exact}
  - {from: exact, to: fuzzy}
  - {from: exact, relationships: [duplicate], to: write-repeated}
  - {from: exact, relationships: [skipped], to: write-blank}
  - {from: fuzzy, to: write-clean}
  - {from: fuzzy, relationships: [duplicate], to: write-similar}
