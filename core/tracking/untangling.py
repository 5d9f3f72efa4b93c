"""Finding the blobs that animals share, and moving each animal to its own body there."""

from itertools import compress

import numpy as np

from covey.core.foreground.finder import BodyFinder
from covey.core.foreground.fitting import Clump
from covey.core.foreground.patches import describe_poses, window_places
from covey.core.foreground.scene import Foreground
from covey.core.project.clues import Encounter
from covey.core.settings import Settings
from covey.core.tracking.body_track import Agility, BodyTrack
from covey.core.tracking.contact import Contact, place_bodies
from covey.core.tracking.responses import STEPS, Responses, respond

SPARE_AREA = 0.45  # a blob this much larger than its animals may hold something else too
STRETCHED_AREA = 1.5  # of a clump's least; up to this, one animal may have been joined to a shadow
MOST_NEWCOMERS = 2  # in one blob
NUDGE = 0.3  # of the way to the peak of a tracker's response

Solved = tuple[Responses, list[BodyTrack]]
"""Some trackers, and whose they are."""


class Untangler:
    """Fits bodies to shared blobs, and lets the trackers have their say."""

    def __init__(self, finder: BodyFinder, agility: Agility) -> None:
        self._finder, self._agility = finder, agility

    def sort_out(
        self, frame: Foreground, owners: dict[int, list[BodyTrack]], room: int | None
    ) -> tuple[dict[int, BodyTrack], list[Contact]]:
        """Part the animals that have a blob to themselves from those that share one."""
        alone, contacts, usual = {}, [], self._finder.usual
        areas, clump_area = frame.blobs.table["area"].tolist(), self._finder.build.clump_area
        for index, tracks in owners.items():
            filled = sum(track.body.area for track in tracks)
            roomy = areas[index] > max(clump_area, filled + SPARE_AREA * usual.area)
            if len(tracks) == 1 and not roomy:
                alone[index] = tracks[0]
                continue
            blob = frame.blobs.table[index]
            clump = Clump(frame, blob, max(track.body.length for track in tracks))
            spreads = np.array([self._agility.spread(track) for track in tracks])
            fit = place_bodies(clump, tracks, spreads)
            most = MOST_NEWCOMERS if room is None else min(room, MOST_NEWCOMERS)
            newcomers = clump.newcomers(fit, usual, most) if roomy else []
            if len(tracks) == 1 and not newcomers and areas[index] < STRETCHED_AREA * clump_area:
                alone[index] = tracks[0]
            else:
                contacts.append(Contact(blob, tracks, spreads, fit, newcomers))
        return alone, contacts

    def untangle(
        self, number: int, frame: Foreground, contacts: list[Contact], settings: Settings
    ) -> tuple[Solved | None, list[Encounter]]:
        """Move the tracks in contact. Gives the trackers that were needed, and the close calls."""
        is_needed = [settings.multitask and contact.needs_trackers for contact in contacts]
        needing = list(compress(contacts, is_needed))
        tracks = [track for contact in needing for track in contact.tracks]
        poses = [body.pose for contact in needing for body in contact.fit.bodies]
        responses = self.respond(frame, tracks, settings, poses) if tracks else None
        own, encounters = slice(0, 0), []
        for contact, has_trackers in zip(contacts, is_needed, strict=True):
            count = len(contact.tracks)
            to_bodies, nudges = np.zeros((count, count)), np.zeros((count, 2))
            if responses and has_trackers:
                own = slice(own.stop, own.stop + count)
                to_bodies = responses.to_centres[own, own]
                nudges = NUDGE * responses.peaks_xy[own] / frame.factor
            costs = contact.settle(to_bodies, nudges, frame.outline)
            contact.note_buried(self._finder.usual.area)
            encounters += contact.encounters(number, costs)
        return (responses, tracks) if responses else None, encounters

    def respond(
        self,
        frame: Foreground,
        tracks: list[BodyTrack],
        settings: Settings,
        poses: list[np.ndarray] | None = None,
    ) -> Responses:
        """Solve these tracks' trackers round some poses, by default their own."""
        placed, finder = np.array(poses or [track.body.pose for track in tracks]), self._finder
        windows = describe_poses(frame, placed, finder.usual, STEPS)
        places = frame.to_source(window_places(placed, finder.usual, STEPS))
        return respond(windows, places, [t.views for t in tracks], finder.detector, settings)
