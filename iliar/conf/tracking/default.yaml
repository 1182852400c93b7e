experiment: iliar # the MLflow experiment
