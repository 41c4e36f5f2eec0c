oncomart:
  target: study
  outputs:
    study:
      type: duckdb
      path: "{{ env_var('ONCOMART_STUDY', 'demo') }}/warehouse.duckdb"
      threads: 1
      config_options:
        autoinstall_known_extensions: false
        memory_limit: "{{ env_var('ONCOMART_MEMORY', '2GB') }}"
        preserve_insertion_order: false
      settings:
        file_search_path: "{{ env_var('ONCOMART_STUDY', 'demo') }}"
