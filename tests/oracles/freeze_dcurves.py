import json
import sys
from importlib.metadata import version

import numpy as np
import pandas as pd
from dcurves import dca

data = pd.read_csv(sys.argv[1])
data["months"] = (data["time"] / 30.4375).round()
data["probability"] = 1 - np.exp(-0.25 - 0.05 * data["pnodes"])
thresholds = [0.1, 0.3, 0.4, 0.5]
curves = dca(data, "cens", ["probability"], thresholds, time=36, time_to_outcome_col="months")
benefits = {name: curve["net_benefit"].tolist() for name, curve in curves.groupby("model")}
print(json.dumps({"version": version("dcurves"), "thresholds": thresholds} | benefits))
