package example.replicas;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;

@Entity
public class Item {
    @Id
    String name;

    protected Item() {}

    Item(String name) {
        this.name = name;
    }
}
