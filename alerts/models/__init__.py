from alerts.models.companies import Article, EarningsReport, Score
from alerts.models.feeds import FeedProblem, FmpAccount
from alerts.models.prices import DailyPrice, Instrument, Quote, Split
from alerts.models.rules import PriceRule, Rule, VolumeRule
from alerts.models.unsent import UnsentMessage
from alerts.models.watchlists import MoveAlert, WatchlistEntry, WatchlistSettings

__all__ = [
    "Article",
    "DailyPrice",
    "EarningsReport",
    "FeedProblem",
    "FmpAccount",
    "Instrument",
    "MoveAlert",
    "PriceRule",
    "Quote",
    "Rule",
    "Score",
    "Split",
    "UnsentMessage",
    "VolumeRule",
    "WatchlistEntry",
    "WatchlistSettings",
]
