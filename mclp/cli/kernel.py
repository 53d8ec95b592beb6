"""The part of ``mclp fit`` that belongs to ``--kernel``."""

from dataclasses import dataclass
from typing import Annotated, Any

from mclp.cli.options import FormulationOptions, option
from mclp.cli.terminal import say
from mclp.errors import InputError

_PANEL = "Kernel"


@dataclass(frozen=True)
class KernelOptions:
    kernel: Annotated[
        str | None,
        option(_PANEL, "--kernel", "NAME", "Fit a curved boundary: rbf, laplacian, poly or more."),
    ] = None
    landmarks: Annotated[
        int | None, option(_PANEL, "--landmarks", "N", "The training rows that it is built on.")
    ] = None
    gamma: Annotated[
        float | None, option(_PANEL, "--gamma", "X", "More gives a boundary with finer bends.")
    ] = None
    degree: Annotated[int | None, option(_PANEL, "--degree", "N", "The degree of poly.")] = None

    def __post_init__(self) -> None:
        if self.kernel is None and self._given:
            raise InputError("--landmarks, --gamma and --degree need --kernel.")

    def model(self, formulation: FormulationOptions, **settings: Any) -> Any:
        """The estimator that these options ask for."""
        from mclp.estimators.linear_model import LinearModel

        model = LinearModel(**self._given, **settings)
        model.formulation = formulation.load(model._formulation())
        return model

    @property
    def _given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}


def describe_kernel(fitted: Any) -> dict[str, Any]:
    degree = {"degree": fitted.degree} if fitted.name.startswith("poly") else {}
    return {"name": fitted.name, "gamma": fitted.gamma, **degree, "landmarks": len(fitted.features)}


def show_kernel(kernel: dict[str, Any], positive: Any) -> None:
    degree = f" of degree {kernel['degree']}" if "degree" in kernel else ""
    say(
        f"The {kernel['name']} kernel{degree}, with gamma {kernel['gamma']:.4g} and "
        f"{kernel['landmarks']:,} landmarks. A score above 0 is {positive!r}."
    )
    say("The landmarks are training rows, so guard the model file as you do the data.\n")
