"""Every parameter, with the words that the window and the command line show for it."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Annotated, Any, Literal, Self, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from covey.core.errors import CoveyError


@dataclass(frozen=True)
class Wording:
    """How a parameter is shown. `unset` names what None means, where it is allowed."""

    group: str
    symbol: str
    name: str
    help: str
    unset: str = ""


class Settings(BaseModel):
    """The parameters of a run. Immutable: `changed` gives an edited copy."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    preset: str = "auto"

    animals: Annotated[
        int | None,
        Field(ge=1, le=5000),
        Wording(
            "Scene",
            "N",
            "Number of animals",
            "How many animals there are, if you know. Covey never shows more at once.",
            unset="unknown",
        ),
    ] = None
    proposals: Annotated[
        Literal["auto", "foreground", "network", "windows", "background-model"],
        Wording(
            "Scene",
            "",
            "Look for animals in",
            "Foreground is what differs from the empty scene, and needs a fixed camera. "
            "The network suits herds and moving cameras, and is downloaded once. "
            "Windows scan the whole picture. Auto picks one by probing the video. "
            "Background model runs Lu et al.'s method on its own.",
        ),
    ] = "auto"
    quick: Annotated[
        bool,
        Wording(
            "Scene",
            "",
            "Fewer keyframes",
            "Run the network half as often. Herds are tracked faster, with more mistakes "
            "to correct.",
        ),
    ] = False

    threshold: Annotated[
        float,
        Field(ge=-2, le=2),
        Wording(
            "Detector",
            "θ",
            "Strictness",
            "The lowest detector score that counts as an animal. Raise it if other things are "
            "outlined; lower it if animals are missed.",
        ),
    ] = 0.2
    gamma1: Annotated[
        float,
        Field(ge=1e-4, le=1000),
        Wording(
            "Detector",
            "γ1",
            "Simplicity",
            "Higher values make the detector rely less on the details of your examples.",
        ),
    ] = 0.2
    gamma2: Annotated[
        float,
        Field(ge=0, le=1000),
        Wording(
            "Detector",
            "γ2",
            "Detector smoothness",
            "Higher values give things that look alike more similar detector scores.",
        ),
    ] = 3.0
    gamma3: Annotated[
        float,
        Field(ge=1e-3, le=1000),
        Wording(
            "Detector",
            "γ3",
            "Trust in examples",
            "Higher values make the detector try harder to get every example right.",
        ),
    ] = 10.0

    rho1: Annotated[
        float,
        Field(ge=0, le=10),
        Wording(
            "Trackers",
            "ρ1",
            "Feature sharing",
            "Higher values make all trackers use the same few image features.",
        ),
    ] = 0.001
    rho2: Annotated[
        float,
        Field(ge=0, le=1000),
        Wording(
            "Trackers",
            "ρ2",
            "Pull to the detector",
            "Higher values keep trackers from drifting onto the background, but make them "
            "worse at telling their own animal from its neighbours.",
        ),
    ] = 0.1
    rho3: Annotated[
        float,
        Field(ge=0, le=1000),
        Wording(
            "Trackers",
            "ρ3",
            "Tracker smoothness",
            "Higher values make each tracker respond alike to places that look alike.",
        ),
    ] = 0.1
    agm_gamma: Annotated[
        float | None,
        Field(ge=1e-3, le=1e6),
        Wording(
            "Trackers",
            "γ",
            "Solver caution",
            "The inverse step of the trackers' solver. Higher values take smaller steps. "
            "A value too low to be safe is raised, so the solver cannot diverge.",
            unset="automatic",
        ),
    ] = None
    tau: Annotated[
        float,
        Field(ge=0, le=100),
        Wording(
            "Trackers",
            "τ",
            "Evidence for a new track",
            "A track starts once its animal has been detected on this many more frames than "
            "it was missed, and ends the opposite way. Raise it to ignore brief false alarms.",
        ),
    ] = 3.0
    assignment: Annotated[
        Literal["joint", "independent"],
        Wording(
            "Trackers",
            "",
            "Assignment",
            "Joint never lets two trackers take one animal. Independent lets each take its "
            "best window, as Luo and Kim do. Foreground is always assigned jointly.",
        ),
    ] = "joint"

    multitask: Annotated[
        bool,
        Wording(
            "Trackers",
            "",
            "Use trackers in contact",
            "Let the trackers help to tell touching animals apart. Without them, only shape and "
            "motion decide. Windows always use them.",
        ),
    ] = True

    knn: Annotated[
        int,
        Field(ge=1, le=50),
        Wording(
            "Neighbour graph",
            "k",
            "Neighbours",
            "How many look-alikes each sample is tied to, for γ2 and ρ3.",
        ),
    ] = 10
    kernel_width: Annotated[
        float,
        Field(ge=0.05, le=20),
        Wording(
            "Neighbour graph",
            "σ",
            "Kernel width",
            "How quickly a tie weakens as two samples differ, in units of the typical distance "
            "between neighbours.",
        ),
    ] = 1.0

    sparse: Annotated[
        bool,
        Wording(
            "Identity",
            "",
            "Recognise while tracking",
            "Use sparse representation to say who came out of a contact or back into view.",
        ),
    ] = True
    resolve: Annotated[
        bool,
        Wording(
            "Identity",
            "",
            "Settle over the whole video",
            "When tracking ends, weigh looks and motion from start to finish to mend swaps and "
            "short gaps. Your corrections stay as they are.",
        ),
    ] = True
    novelty: Annotated[
        float,
        Field(ge=0, le=1),
        Wording(
            "Identity",
            "γn",
            "Novelty threshold",
            "An animal is taken for new if no known one explains more than this share of its "
            "look. Raise it if newcomers get old identities.",
        ),
    ] = 0.6
    sparsity: Annotated[
        float,
        Field(ge=1e-4, le=0.9),
        Wording(
            "Identity",
            "λ",
            "Sparsity",
            "Higher values explain each look with fewer stored samples. OMP ignores it.",
        ),
    ] = 0.05
    position_weight: Annotated[
        float,
        Field(ge=0, le=100),
        Wording(
            "Identity",
            "",
            "Weight of position",
            "How much being near an animal's last place counts beside looking like it.",
        ),
    ] = 1.0
    solver: Annotated[
        Literal["lars", "omp", "group-omp"],
        Wording(
            "Identity",
            "",
            "Solver",
            "LARS and OMP pick single samples; group OMP picks whole animals.",
        ),
    ] = "group-omp"
    decision: Annotated[
        Literal["residual", "coefficient"],
        Wording(
            "Identity",
            "",
            "Decide by",
            "Name the animal whose samples leave the least error, or that have the most weight.",
        ),
    ] = "residual"

    @classmethod
    def from_preset(cls, name: str) -> Self:
        if name not in presets():
            raise CoveyError(f"There is no preset {name!r}; choose from {', '.join(presets())}.")
        return cls(preset=name, **presets()[name]["settings"])

    @classmethod
    def wordings(cls) -> dict[str, Wording]:
        """The parameters that users may change, in the order that they are shown."""
        return {
            name: note
            for name, field in cls.model_fields.items()
            for note in field.metadata
            if isinstance(note, Wording)
        }

    @classmethod
    def limits(cls, name: str) -> tuple[float, float] | None:
        """The lowest and highest value of a numeric parameter."""
        notes = cls.model_fields[name].metadata
        ends = [getattr(note, end) for end in ("ge", "le") for note in notes if hasattr(note, end)]
        return (ends[0], ends[1]) if ends else None

    @classmethod
    def kind(cls, name: str) -> type | tuple[str, ...]:
        """`bool`, `int` or `float`, or the words to choose from."""
        annotation = cls.model_fields[name].annotation
        options = get_args(annotation) or (annotation,)
        return options if get_origin(annotation) is Literal else options[0]

    @classmethod
    def allowed(cls, name: str) -> str:
        """The values that a parameter takes, in words."""
        kind = cls.kind(name)
        if limits := cls.limits(name):
            return f"a {'whole ' * (kind is int)}number from {limits[0]:g} to {limits[1]:g}"
        return f"one of {', '.join(kind)}" if isinstance(kind, tuple) else "true or false"

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """A checked copy with some values replaced. Values may be text, as typed."""
        wordings, values = self.wordings(), self.model_dump()
        for name, value in changes.items():
            if name not in wordings:
                raise CoveyError(
                    f"There is no setting {name!r}; choose from {', '.join(wordings)}."
                )
            means_unset = wordings[name].unset and value in ("auto", wordings[name].unset)
            values[name] = None if means_unset else value
        try:
            return self.model_validate(values)
        except ValidationError as error:
            problem = error.errors()[0]
            name = str(problem["loc"][0])
            raise CoveyError(
                f"{name} must be {self.allowed(name)}, not {problem['input']}."
            ) from None


@cache
def presets() -> dict[str, dict[str, Any]]:
    """Each preset's `title`, `help` and the `settings` in which it differs from the defaults."""
    return tomllib.loads(files("covey.resources").joinpath("presets.toml").read_text("utf-8"))
