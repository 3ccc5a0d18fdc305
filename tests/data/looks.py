"""Short ways of looking at a table."""


def cells(table):
    return table.frame.to_dict(as_series=False)


def codes(table):
    return {message.code for message in table.messages}


def said(table, code):
    (message,) = (message for message in table.messages if message.code == code)
    return message
