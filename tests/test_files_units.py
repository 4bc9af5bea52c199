"""Units in the headers of saved price files."""

import pytest

from lagbook.errors import InputError
from lagbook.sources.files.text import Text
from tests.price_text import bars


@pytest.mark.parametrize(
    ("header", "size"),
    [
        *((f"Volume {unit}", 1e3) for unit in ("('000)", "(000s)", "(x1,000)", "in thousands")),
        *((f"Vol {unit}", 1e6) for unit in ("(m)", "(MM)", "[Mio.]", "MN", "(million shares)")),
        *(("Volume (10k)", 1e4), ("Volume (10^3)", 1e3), ("Volume (1e6)", 1e6)),
        *(("Volume_000", 1e3), ("Volumen (in Tsd. Stück)", 1e3), ("Volume (Lakhs)", 1e5)),
        *(
            ("成交量(手)", 100),
            ("成交量（万股）", 1e4),
            ("出来高(千株)", 1e3),
            ("Volume (bn)", 1e9),
        ),
        *(("Volume (shares)", 1), ("Volume (BTC)", 1), ("Volume MKR", 1), ("Volume (24h)", 1)),
    ],
)
@pytest.mark.parametrize("careful", [False, True])
def test_a_volume_is_in_single_shares(con, take, monkeypatch, header, size, careful):
    if careful:
        monkeypatch.setattr(Text, "direct", lambda *_: None)
    take(f"Date;Close;{header}\n2024-03-04;1.5;4.56\n")
    assert bars(con, "close, volume") == [(1.5, round(4.56 * size, 2))]


@pytest.mark.parametrize(
    ("content", "columns", "volume"),
    [
        ("Date,Close,Volume\n,USD,'000\n2024-03-04,1.5,45", None, 45_000),
        ("IBM (volume in millions)\nDate,Close,Volume\n2024-03-04,1.5,45", None, 45e6),
        ("Date,Close,Aantal (x1000)\n2024-03-04,1.5,45", "volume=3", 45_000),
        ("Date,IBM Close,IBM Volume ('000)\n2024-03-04,1.5,45", None, 45_000),
        ("Date,Close,M\n2024-03-04,1.5,45", "volume=M", 45),
        ("Date,Close,Vol (m)\n2024-03-04,1.5,45M", None, 45e6),
        ("Date,Close_M,Volume_M\n2024-03-04,1.5,45", None, 45),
        ("Date,K.Close,K.Volume\n2024-03-04,1.5,45", None, 45),
        ("""Date,"('Close', 'K')","('Volume', 'K')"\n2024-03-04,1.5,45""", None, 45),
        ("Date,Close,Volume (%)\n2024-03-04,1.5,45", None, None),
        ("Date,Close,Volume ($m)\n2024-03-04,1.5,45", None, None),
        ("Date,Close,Volume (EUR '000)\n2024-03-04,1.5,45", None, None),
    ],
)
def test_where_the_unit_of_a_volume_may_stand(con, take, content, columns, volume):
    take(content, columns=columns)
    assert bars(con, "close, volume") == [(1.5, volume)]


@pytest.mark.parametrize(
    ("header", "close", "dividend"),
    [
        ("Close ($),Dividend (cents)", 50, 0.02),
        ("Close (GBp),Dividend (GBP)", 50, 200),
        ("Close (p),Dividend (p)", 50, 2),
        ("Close,Dividend (%)", 50, None),
        ("Close (Jan 2000 = 1000),Dividend", 50, 2),
        ("Close ('000 VND),Dividend", 50_000, 2),
    ],
)
def test_a_dividend_is_in_the_unit_of_the_close(con, take, header, close, dividend):
    take(f"Date,{header}\n2024-03-04,50,2\n")
    assert bars(con, "close, dividend") == [(close, dividend)]


def test_a_volume_in_thousands_need_not_be_whole(take):
    with pytest.raises(InputError, match=r'tells whether "12\.345"'):
        take("Date;Close;Volume ('000)\n2024-03-04;50;12.345\n")
