"""The best k columns, proved, in units of one plain fit.

python -m benchmarks.choices
"""

from functools import partial

import pandas as pd

import mclp
from benchmarks import real_sets
from benchmarks.timing import median_seconds

CHOICES = [("german", 5), ("german", 10), ("taiwan", 8), ("bank", 5), ("hmeq", 6), ("wdbc", 4)]


def main() -> None:
    found = []
    for name, k in CHOICES:
        X, y = real_sets.load(name)
        best = mclp.MCLPClassifier(constraints=[mclp.MaxFeatures(k)])
        one = median_seconds(partial(mclp.MCLPClassifier().fit, X, y), 15)
        seconds = median_seconds(partial(best.fit, X, y), 3, 10)
        found.append((name, k, X.shape[1], best.solution_.status, seconds, seconds / one))
    columns = ["set", "best", "of", "status", "seconds", "fits"]
    print(pd.DataFrame(found, columns=columns).round(1).to_string(index=False))


if __name__ == "__main__":
    main()
