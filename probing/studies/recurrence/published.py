"""The study's figures. They are shown only beside ours, and marked as published."""

RECURRENCE_STUDY = "Elbaghdadi and Hussain, Probing Language Models"

# On EWT, in each model's last layer.
RECURRENCE = {
    "Gulordava LSTM": {
        "accuracy": 0.8917,
        "control": 0.6209,
        "selectivity": 0.2708,
        "uuas": 0.6739,
        "kendall_tau": 0.5620,
    },
    "distilgpt2": {
        "accuracy": 0.9058,
        "control": 0.7351,
        "selectivity": 0.1707,
        "uuas": 0.6544,
        "kendall_tau": 0.5980,
    },
}
