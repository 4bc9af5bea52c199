-- One row per `offered` bar whose day is not in internal.bars.
from offered anti join internal.bars using (ticker, date)
