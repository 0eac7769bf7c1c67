# From the top of the checkout:
#   docker build -f deploy/Dockerfile --target student -t REGISTRY/statelab-student .
#   docker build -f deploy/Dockerfile --target staff -t REGISTRY/statelab-staff .
# The staff image holds the answers. Push it only where students can't pull it.

FROM python:3.11-slim AS student
WORKDIR /build
COPY pyproject.toml README.md constraints.txt deploy/jupyterhub.txt deploy/ngshare.txt ./
COPY course course
COPY notebooks notebooks
RUN sed -i '/^jupyterhub==/d' constraints.txt \
    && pip install --no-cache-dir -c constraints.txt . -r jupyterhub.txt nbgrader \
    && pip install --no-cache-dir --no-deps -r ngshare.txt \
    && useradd --create-home --uid 1000 jovyan
COPY autograder/statelab_grader/hub/desk /opt/statelab/statelab_desk
ENV PYTHONPATH=/opt/statelab \
    JUPYTER_CONFIG_PATH=/opt/statelab/statelab_desk/student \
    SHELL=/bin/bash
USER 1000
WORKDIR /home/jovyan
CMD ["jupyterhub-singleuser"]

FROM student AS staff
USER 0
COPY autograder /build/autograder
COPY solutions /build/solutions
RUN pip install --no-cache-dir -c /build/constraints.txt /build/autograder
COPY deploy/serve_exchange.py /opt/statelab/
ENV JUPYTER_CONFIG_PATH=/opt/statelab/statelab_desk/formgrader
USER 1000
