-- One row per thing that needs a person, as of the last command that wrote.
select code, severity, ticker, model, detail, remedy
from internal.concerns
order by severity desc, code, detail, ticker, model
