"""The part of the commands that belongs to ``--order``."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from mclp.cli.options import FormulationOptions, Many, option
from mclp.cli.terminal import print_json, print_table, say
from mclp.errors import InputError

if TYPE_CHECKING:
    from mclp.evaluation import OrdinalEvaluation
    from mclp.files.dataset import Dataset

_PANEL = "Ordered classes"


@dataclass(frozen=True)
class Order:
    texts: Annotated[
        Many,
        option(
            _PANEL, "--order", "LOW,...,HIGH", "The labels, lowest first. Or repeat it for each."
        ),
    ] = None

    @property
    def labels(self) -> list[str] | None:
        """Given once for each label, it can hold commas."""
        return self.texts[0].split(",") if self.texts and len(self.texts) == 1 else self.texts


@dataclass(frozen=True)
class OrdinalOptions:
    order: Order
    adjacent: Annotated[
        bool, option(_PANEL, "--adjacent", None, "Count a row only at the boundaries next to it.")
    ] = False

    def __post_init__(self) -> None:
        if self.adjacent and not self.order.labels:
            raise InputError("--adjacent needs --order.")

    def model(self, formulation: FormulationOptions, **settings: Any) -> Any:
        """The estimator that these options ask for."""
        from mclp.estimators.ordered import OrdinalModel

        model = OrdinalModel(adjacent=self.adjacent, **settings)
        model.formulation = formulation.load(model._formulation())
        return model


def describe_classes(model: Any, dataset: "Dataset") -> dict[str, Any]:
    return {"order": model.order_, "shares": [dataset.shares[label] for label in model.order_]}


def show_bands(result: dict[str, Any]) -> None:
    import pandas as pd

    edges = [None, *result["boundaries"], None]
    bands = {"class": list(map(str, result["order"])), "share": result["shares"]}
    table = pd.DataFrame(bands | {"from score": edges[:-1], "below": edges[1:]})
    print_table(table, "Classes", {"share": ".1%", "from score": ".6g", "below": ".6g"})
    if any(rule.startswith("Monotone") for rule in result["constraints"]):
        say(f"The risk of --monotone is that of a lower class, towards {result['order'][0]!r}.")


def show_evaluations(results: "dict[str, OrdinalEvaluation]", as_json: bool) -> None:
    from mclp.reports import ordinal

    first = next(iter(results.values()))
    if as_json:
        (_, own), *others = ((name, _describe(result)) for name, result in results.items())
        print_json(own | {"other_scores": dict(others)})
        return
    say(ordinal.classes_line(first) + "\n")
    print_table(ordinal.measures_table(results))
    for name, result in results.items():
        print_table(ordinal.boundary_table(result), f"Boundaries of {name!r}")
    if first.confusion is not None:
        print_table(ordinal.confusion_table(first.confusion), "Confusion")
    say(ordinal.verdict(first))


def _describe(result: "OrdinalEvaluation") -> dict[str, Any]:
    names = ("order", "rows", "rank_correlation", "mean_error", "accuracy", "within_one")
    return {name: getattr(result, name) for name in names} | {
        "boundaries": [
            {"above": label, "auc": found.auc, "auc_interval": found.auc_interval, "ks": found.ks}
            for label, found in result.boundaries.items()
        ],
        "confusion": None if result.confusion is None else result.confusion.to_numpy(),
    }
