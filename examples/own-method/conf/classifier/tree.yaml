# Any scikit-learn estimator is a classifier.
_target_: sklearn.tree.DecisionTreeClassifier
max_depth: 8
