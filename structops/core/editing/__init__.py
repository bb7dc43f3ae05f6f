"""What an edit has to mind: values that stand in two places (`sharing.py`), and lost digits (`rounding.py`)."""
