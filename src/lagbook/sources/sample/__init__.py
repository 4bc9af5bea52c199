"""The shipped sample: AAPL, FB, GOOG, IBM and MSFT, 2000 to March 2013.

Quandl WIKI prices, in the public domain, as packaged by the Bokeh project in bokeh_sampledata.
"""

from pathlib import Path

PATH = Path(__file__).with_name("stocks.csv.gz")
