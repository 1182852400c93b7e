enabled: true # false leaves MLflow alone; the run's folder has everything anyway
experiment: iliar # the MLflow experiment
name: null # of the run; null is its overrides
sweep: null # the sweep to count it in; null names one after the command, with -m
