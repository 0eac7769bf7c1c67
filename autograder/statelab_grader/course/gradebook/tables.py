"""Makes nbgrader's tables in a new database.

nbgrader would run the `alembic` command for their version, which takes seconds and must be on PATH.
"""

from nbgrader import api
from nbgrader.dbutil import ALEMBIC_DIR
from sqlalchemy import NullPool, create_engine, inspect


def create_tables(url: str) -> None:
    """A database that has any table stays as it is."""
    from alembic.migration import MigrationContext  # late, since only `init` needs them
    from alembic.script import ScriptDirectory

    with create_engine(url, poolclass=NullPool).begin() as db:
        if not inspect(db).get_table_names():
            api.Base.metadata.create_all(db)
            MigrationContext.configure(db).stamp(ScriptDirectory(ALEMBIC_DIR), "head")
