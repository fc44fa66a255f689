@0x8775820cf075b41b;

# The dashwatch log, format 1.
#
# A drive is a folder of 60 s segments: its .zst files, in name order. A segment is a row of independent,
# checksummed zstd frames, each holding whole, unpacked Record messages:
#
#     zstd -dc 00000.zst | capnp decode log.capnp Record
#
# Compatibility: fields and union members are only ever added, with the next free number. None is removed,
# renumbered, or given another type, default, unit or meaning. Readers skip what they do not know. A change that
# cannot follow this rule raises Block.format, and every later release still reads the earlier formats.
#
# Measurements are integers, in the unit that ends their name: Cm, Mm, Cmps (cm/s), Cdeg (1/100 degree),
# Qpx (1/4 pixel of the source picture), Us (microseconds), and so on. The lowest value of the type means "not known".
# Sideways distances, angles and curvatures are positive to the right, unless a comment says otherwise.

const none16 :Int16 = -32768;
const none32 :Int32 = -2147483648;

struct Record {
  union {
    block @0 :Block;    # Starts every zstd frame.
    header @1 :Header;  # Starts every segment. Repeated when it changes, and at the end of the drive.
    frame @2 :Frame;
  }
}

struct Block {
  format @0 :UInt16;
  sequence @1 :UInt32;  # Counts the drive's blocks from 1, so a jump shows a loss. 0: it holds only a header.
  lastUs @2 :Int64;     # The latest capture time so far.
  alerts @3 :Named;     # How many of each kind so far, so that the last block sums up the drive.
  afterDrop @4 :Bool;   # The blocks missing before this one never reached the disk, which was full, slow or read-only.
  closes @5 :Bool;      # The drive ended in good order.
}

struct Named {
  names @0 :List(Text);
  values @1 :List(Int32);
}

struct Header {
  version @0 :Text;          # Of dashwatch.
  startedUnixS @1 :Float64;  # The wall clock, which may be wrong on a board without a battery.
  configToml @2 :Text;
  models @3 :List(Model);
  sources @4 :List(Source);

  struct Model {
    name @0 :Text;
    sha256 @1 :Text;
  }

  struct Source {
    camera @0 :Camera;
    name @1 :Data;  # As the file system spells it, like files.
    width @2 :UInt32;
    height @3 :UInt32;
    fps @4 :Float64;
    live @5 :Bool;
    files @6 :List(Data);  # A replay's videos, in order, as absolute paths.
  }
}

enum Camera {
  road @0;
  cabin @1;
}

enum Maybe {
  unknown @0;
  no @1;
  yes @2;
}

struct Frame {
  # Events that share a picture.
  camera @0 :Camera;
  frame @1 :UInt32;     # From 0, in its own camera's stream.
  captureUs @2 :Int64;  # Since the drive's first frame.
  results @3 :List(Result);
}

struct Result {
  union {
    notice @0 :Notice;
    speed @1 :Speed;
    calibration @2 :Calibration;
    objects @3 :Objects;
    lanes @4 :Lanes;
    scene @5 :Scene;
    driver @6 :Driver;
    alert @7 :Alert;
    timing @8 :Timing;
    health @9 :Health;
    snapshot @10 :Snapshot;
  }
}

struct Speed {
  speedMmps @0 :Int32 = .none32;  # Negative in reverse.
  stdMmps @1 :Int32 = .none32;
  valid @2 :Bool;
  yawRateMradps @3 :Int16 = .none16;
  distanceCm @4 :Int32 = .none32;  # Driven since the drive began.
}

struct Calibration {
  # The road camera, as far as it is known.
  fovCdeg @0 :Int16 = .none16;    # Horizontal.
  heightMm @1 :Int16 = .none16;
  pitchCdeg @2 :Int16 = .none16;  # Positive when it looks down.
  yawCdeg @3 :Int16 = .none16;
  bonnetPermille @4 :Int16 = .none16;  # Of the picture's height, from the bottom.
  progressPercent @5 :Int16 = .none16;
  lensSource @6 :Text;    # assumed, given, camera_model or calibrated
  heightSource @7 :Text;  # assumed, given, estimated or calibrated
  mountMoved @8 :Bool;
}

struct Objects {
  # Confirmed tracks, as parallel lists: they are quicker to fill and compress better than a list of structs.
  id @0 :List(UInt32);
  label @1 :List(Text);  # BDD100K's names.
  scorePercent @2 :List(Int16);
  boxQpx @3 :List(Int16);      # Four each: x0, y0, x1, y1.
  distanceCm @4 :List(Int16);  # Ahead of the camera, to the nearest face.
  lateralCm @5 :List(Int16);   # Of its middle, from the middle of our path.
  lateralCmps @6 :List(Int16);
  closingCmps @7 :List(Int16);
  closingCmps2 @8 :List(Int16);
  ttcCs @9 :List(Int16);  # Time to collision at the present closing speed, in 1/100 s.
  inPath @10 :List(Bool);
  lead @11 :List(Bool);
}

struct GroundLine {
  # right_m = c0 + c1 * ahead_m + c2 * ahead_m^2, from the camera.
  c0Mm @0 :Int16 = .none16;
  c1Per10k @1 :Int16 = .none16;  # c1 * 10,000
  c2Per1000Km @2 :Int32 = .none32;  # c2 * 1,000,000
  confidencePercent @3 :Int16 = .none16;
}

struct Lanes {
  # The ego lane.
  leftQpx @0 :List(Int32);  # x, y, x, y, ...; empty when the line is not seen.
  rightQpx @1 :List(Int32);
  leftGround @2 :GroundLine;
  rightGround @3 :GroundLine;
  offsetMm @4 :Int16 = .none16;  # Of the camera, from the lane's middle.
  widthMm @5 :Int16 = .none16;
  curvaturePer1000Km @6 :Int32 = .none32;
  driftMmps @7 :Int16 = .none16;       # Our sideways speed over the lines.
}

struct Scene {
  tags @0 :List(Text);
}

struct Driver {
  face @0 :Bool;
  boxQpx @1 :List(Int16);
  yawCdeg @2 :Int16 = .none16;      # Positive with the nose towards the picture's left.
  pitchCdeg @3 :Int16 = .none16;    # Positive upwards.
  gazeYawCdeg @4 :Int16 = .none16;  # Head and irises together, from this driver's neutral pose.
  gazePitchCdeg @5 :Int16 = .none16;
  lookingAway @6 :Maybe;
  eyes @7 :Text = "unknown";               # open, closed or unknown
  eyeOpennessPercent @8 :Int16 = .none16;  # 100 is this driver's own open eyes.
  blinkMs @9 :Int32 = .none32;             # The length of a blink that ended with this frame.
  perclosPermille @10 :Int16 = .none16;
  yawning @11 :Bool;
  phone @12 :Bool;
  activityPermille @13 :Named;  # The probabilities of c0 to c9.
  attentive @14 :Maybe;
}

struct Alert {
  # One when an alert starts or escalates.
  kind @0 :Text;    # collision, headway, lane_departure, distraction, drowsiness, phone, unresponsive or degraded
  level @1 :UInt8;  # 1 advises, 2 warns, 3 is an emergency.
  reason @2 :Text;
  audible @3 :Bool;
}

struct Timing {
  # What the frame cost.
  stage10Us @0 :Named;  # In units of 10 microseconds.
  latency10Us @1 :Int32 = .none32;  # From capture to the last result.
  skipped @2 :List(Text);
  droppedFrames @3 :UInt32;  # Since the previous frame of this camera.
  exposureUs @4 :Int32 = .none32;
  gainPercent @5 :Int32 = .none32;
}

struct Health {
  temperatureDeciC @0 :Int16 = .none16;
  throttled @1 :Bool;
  underVoltage @2 :Bool;
  residentKb @3 :Int32 = .none32;
  diskFreeMb @4 :Int32 = .none32;
}

struct Notice {
  # Something that happened to the unit: a stage that threw, a camera reopened, parking.
  source @0 :Text;
  message @1 :Text;
}

struct Snapshot {
  # A small, unannotated road picture, stored with an alert.
  jpeg @0 :Data;
}
