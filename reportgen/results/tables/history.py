"""The tables that a history adds."""

NOT_REASSESSED = "not_reassessed"
