"""The slow cycle: daily journals, dreams and weekly reviews."""
