# The few fields of openpilot's log that we read, at the places they have there.
@0xc4f1a7d2b93e6058;

struct Event {
  logMonoTime @0 :UInt64;
  kind @1 :UInt16;  # the tag of openpilot's union
  body @2 :AnyPointer;
}

struct CarState {
  vEgo @0 :Float32;
}

struct EncodeIndex {
  skipped0 @0 :UInt64;
  skipped1 @1 :UInt64;
  frameInSegment @2 :UInt32;
  skipped2 @3 :UInt64;
  timestampEof @4 :UInt64;
}
