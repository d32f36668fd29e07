"""The search for neighborhoods by contingency tables (Lerasle and Takahashi)."""
