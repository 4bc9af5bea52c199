"""How each column of the morning report's tables is headed and written."""

from dataclasses import dataclass

from lagbook.report.formats import NUMBERS


@dataclass(frozen=True)
class Column:
    label: str
    format: str = "text"
    meaning: str = ""
    """By default, the database's comment on the column."""
    group: str = ""

    @property
    def numeric(self) -> bool:
        return self.format in NUMBERS


_IN_UNITS = "in the quantity's own units. For ret these are log returns, and 0.01 is about 1%."

COLUMNS = {
    "ticker": Column("Ticker"),
    "model": Column("Model"),
    "portfolio": Column("Portfolio"),
    "quantity": Column("Quantity"),
    "horizon": Column("Days ahead", "count"),
    "mode": Column("Mode"),
    "n": Column("n", "count"),
    "tickers": Column("Tickers", "count", "The tickers scored, with any that were dropped since."),
    "remark": Column("Note"),
    # Price ranges
    "state": Column(
        "State",
        meaning="Fresh, or what is wrong with the ticker's prices. Behind: it has newer prices "
        "than forecasts. Ranges that have expired, or are in doubt, are withheld.",
    ),
    "origin": Column("As of"),
    "origin_close": Column("Adj. close", "price"),
    "target": Column("on", group="Range of the close"),
    "lo95": Column("95% low", "price", group="Range of the close"),
    "lo80": Column("80% low", "price", group="Range of the close"),
    "hi80": Column("80% high", "price", group="Range of the close"),
    "hi95": Column("95% high", "price", group="Range of the close"),
    "move": Column("change", "change", "The change in the adjusted close.", "Last day"),
    "last_sigmas": Column(
        "size", "sigmas", "That move in the standard deviations expected of it.", "Last day"
    ),
    "volatility": Column("Volatility", "share"),
    "stress": Column("Stress", "two"),
    # Forecast errors
    "verdict": Column("Verdict"),
    "rmse": Column("model's", "digits", f"Root mean squared error, {_IN_UNITS}", "RMSE, same rows"),
    "naive_rmse": Column("naive's", "digits", group="RMSE, same rows"),
    "rmse_vs_naive": Column("ratio", "ratio", group="RMSE ÷ naive's"),
    "ratio_low": Column("95% low", "ratio", group="RMSE ÷ naive's"),
    "ratio_high": Column("95% high", "ratio", group="RMSE ÷ naive's"),
    "median_ratio": Column("median ticker", "ratio", group="RMSE ÷ naive's"),
    "p": Column("p", "p"),
    "q": Column("q", "p"),
    "mae": Column("MAE", "digits", f"Mean absolute error, {_IN_UNITS}"),
    "hit_rate": Column("Direction right", "share"),
    "cover80": Column("80%", "share", group="Inside the band"),
    "cover95": Column("95%", "share", group="Inside the band"),
    "regime": Column("Market"),
    # Fits
    "status": Column("Status"),
    "r2": Column("in sample", "percent", group="R²"),
    "oos_r2": Column("out of sample", "percent", group="R²"),
    "sigma": Column("Residual σ", "digits"),
    "ljung_box_p": Column("Ljung–Box p", "p"),
    "penalty": Column("λ", "digits"),
    "term": Column("Term"),
    "estimate": Column("Estimate", "digits"),
    "std_error": Column("Std. error", "digits"),
    "t": Column("t", "two"),
    "ci_low": Column("low", "digits", group="95% interval"),
    "ci_high": Column("high", "digits", group="95% interval"),
    "history": Column("Past year", "spark", "The estimate at the start of each month, then today."),
    # Portfolios
    "currency": Column("In"),
    "value": Column("Value", "money"),
    "gross": Column("Gross", "money"),
    "last_pnl": Column("Last day", "gain"),
    "pnl": Column("Last day", "gain"),
    "var95": Column("95%", "money", group="Value at risk"),
    "var99": Column("99%", "money", group="Value at risk"),
    "es975": Column("Expected shortfall", "money"),
    "value_lo95": Column("low", "money", "The low end of the value's range.", "95% range"),
    "value_hi95": Column("high", "money", "The high end of the value's range.", "95% range"),
    "beta": Column("Beta", "two"),
    "shares": Column("Shares", "value"),
    "price": Column("Price", "price"),
    "quoted_in": Column("In"),
    "price_date": Column("As of"),
    "weight": Column("Weight", "share"),
    "risk_share": Column("Share of risk", "share"),
    "zone": Column("Zone"),
    "breaches95": Column("Beyond 95%", "count"),
    "p95": Column("p", "p"),
    "breaches99": Column("Beyond 99%", "count"),
    # The record
    "seen_on": Column("Seen", meaning="The day, in UTC, when lagbook saw the change."),
    "kind": Column("Kind"),
    "first_date": Column("From"),
    "date": Column("Date"),
    "field": Column("Column"),
    "old_value": Column("Was", "value"),
    "new_value": Column("Now", "value"),
    "run_id": Column("Run", "count"),
    "rule": Column("Check"),
    "action": Column("Action"),
    "detail": Column("What was seen"),
}

FIT_NOTE = Column(
    "Note",
    meaning="Not identified: the data cannot tell the term from others, so its value means "
    "little. Explanatory: the model uses same-day data and forecasts nothing.",
)
