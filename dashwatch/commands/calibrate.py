"""`dashwatch calibrate`."""

import argparse
import re
from pathlib import Path
from typing import TYPE_CHECKING

from dashwatch.commands.reference_speeds import add_reference_arguments, drives_of
from edge.errors import UserError

if TYPE_CHECKING:
    from edge.results import Calibration


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", nargs="+", type=Path, metavar="INPUT", help="chessboard pictures, or one drive with reference speeds")
    add_board(parser)
    add_reference_arguments(parser)
    add("--save", nargs="?", const="", metavar="CAMERA", help="keep it for that live camera (default: the road camera)")
    add("--json", action="store_true", help="print the result as JSON")


def run(args: argparse.Namespace) -> None:
    import msgspec

    from edge.config.places import calibration_folder
    from edge.runtime.calibration_store import save_calibration
    from train.speed.chessboard import pictures_at

    if missing := next((path for path in args.inputs if not path.exists()), None):
        raise UserError(f"{missing}: no such file or folder")
    camera_name = None if args.save is None else args.save or _road_camera_name()
    pictures = [] if args.speeds else pictures_at(args.inputs)
    calibration, findings = _from_chessboards(pictures, args.board, camera_name) if pictures else _from_drive(args)
    if camera_name:
        save_calibration(calibration_folder(), camera_name, calibration)
    if args.json:
        print(msgspec.json.encode(calibration).decode())
        return
    options = f"--fov {calibration.fov_deg:.1f}" + ("" if pictures else f" --height {calibration.height_m:.3f}")
    print(findings, f"For this camera's videos: dashwatch run {options}", sep="\n")
    print(f"Saved for {camera_name} in {calibration_folder()}." if camera_name else "For a live camera, add --save.")


def _from_chessboards(
    pictures: list[Path], board: tuple[int, int], camera_name: str | None
) -> "tuple[Calibration, str]":
    from msgspec.structs import replace

    from edge.config.places import calibration_folder
    from edge.perception.odometry import CameraFacts, Odometry
    from edge.runtime.calibration_store import load_calibration
    from train.speed.chessboard import fit_lens

    fit = fit_lens(pictures, board)
    saved = load_calibration(calibration_folder(), camera_name) if camera_name else None
    findings = (
        f"The board is whole in {fit.boards} of {fit.pictures} pictures, and fits to {fit.error_px:.2f} pixels.\n"
        f"The lens is {fit.fov_deg:.1f} degrees wide, with its focal length known to {fit.focal_spread:.1%}."
    )
    return replace(Odometry(CameraFacts(fit.fov_deg, saved=saved)).calibration, lens_source="calibrated"), findings


def _from_drive(args: argparse.Namespace) -> "tuple[Calibration, str]":
    from train.speed.scale import fit_scale

    drives = drives_of(args.inputs, args)
    if len(drives) > 1:
        raise UserError(f"these are {len(drives)} drives: calibrate from one")
    fit = fit_scale(drives[0])
    return fit.calibration, (
        f"Over {fit.seconds:.0f} s of driving, speeds now agree with {drives[0].reference.name}"
        f" to {fit.median_error_share:.1%} (median).\nThe lens and the height were fitted as a pair: use them together."
    )


def _road_camera_name() -> str:
    from edge.capture.discovery import choose_cameras, find_cameras
    from edge.config import load_config
    from edge.runtime.rig import remembered_roles

    if road := choose_cameras(load_config(None), find_cameras(), remembered_roles()).get("road"):
        return road.name
    raise UserError("no road camera was found: name it after --save, as `dashwatch doctor` does")


def add_board(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--board", type=_board, default=(9, 6), metavar="COLUMNSxROWS", help="inner corners (default: 9x6)"
    )


def _board(text: str) -> tuple[int, int]:
    if (match := re.fullmatch(r"(\d\d?) ?[x×,] ?(\d\d?)", text.lower())) and min(int(match[1]), int(match[2])) > 2:
        return int(match[1]), int(match[2])
    raise argparse.ArgumentTypeError("give the inner corners each way, at least 3, such as 9x6")
