weft_sources += files(
  'attempt.c',
  'batch.c',
  'fields.c',
  'finding.c',
  'fingerprint.c',
  'lanes.c',
  'members.c',
  'naming.c',
  'receipts.c',
  'request.c',
  'results.c',
  'worker.c',
)
