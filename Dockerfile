FROM python:3.11-slim

WORKDIR /source
COPY requirements.lock .
RUN pip install --no-cache-dir --no-deps --requirement requirements.lock
COPY . .
RUN pip install --no-cache-dir --no-deps . \
    && useradd --create-home --uid 10001 newsmesh \
    && install --directory --owner newsmesh --mode 700 /data

USER newsmesh
WORKDIR /data
ENV NEWSMESH_HOME=/data NEWSMESH_HOST=0.0.0.0
EXPOSE 8501
CMD ["newsmesh", "serve"]
