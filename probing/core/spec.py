"""RunSpec: everything that a user can choose about a run."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from probing.core.errors import ProbingError
from probing.core.files import digest

Device = Literal["auto", "cpu", "cuda", "mps"]
Precision = Literal["auto", "float32"]
Pooling = Literal["mean", "first", "last"]
Recipe = Literal["fast", "published"]


class Columns(BaseModel):
    """Which column of a table plays which part. None: guess it. "": the table has none."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    text: str | None = None
    label: str | None = None
    word: str | None = None
    split: str | None = None
    group: str | None = None


class RunSpec(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    task: str
    model: Annotated[str, Field(min_length=1)]
    data: Annotated[str, Field(min_length=1)]
    layers: Annotated[tuple[Annotated[int, Field(ge=0)], ...], Field(min_length=1)] | None = None
    limit: Annotated[int, Field(ge=1)] | None = None
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    device: Device = "auto"
    precision: Precision = "auto"
    pooling: Pooling = "mean"
    start_token: bool = False
    recipe: Recipe = "fast"
    rank: Annotated[int, Field(ge=1)] | None = None
    random_weights: bool = False
    description_length: bool = False
    feature: str = "deprel"
    clean: bool = True
    cross_validate: bool = False
    columns: Columns = Columns()

    @field_validator("layers")
    @classmethod
    def _in_order(cls, layers: tuple[int, ...] | None) -> tuple[int, ...] | None:
        return layers and tuple(sorted(set(layers)))

    @classmethod
    def of(cls, **choices: Any) -> Self:
        """Validate a user's choices, with a message that a user can act on."""
        try:
            return cls(**choices)
        except ValidationError as error:
            fault = error.errors()[0]
            name = ".".join(part for part in fault["loc"] if isinstance(part, str))
            if fault["type"] == "extra_forbidden":
                known = ", ".join((Columns if "." in name else cls).model_fields)
                raise ProbingError(f"There is no option {name!r}. Choose among: {known}.") from None
            raise ProbingError(f"{name} cannot be {fault['input']!r}. {fault['msg']}.") from None

    def but(self, **changes: Any) -> Self:
        return self.of(**{**self.model_dump(), **changes})

    def choices(self) -> dict[str, Any]:
        """Task, model, data and whatever differs from its default."""
        return self.model_dump(mode="json", exclude_defaults=True)

    @property
    def key(self) -> str:
        """A hash of the request. Defaults are left out, so a new option changes no old key."""
        return digest(self.choices())[:12]
